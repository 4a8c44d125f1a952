"""Sends the hashes of what differs from a commit, and then the text of whatever the server lacks."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gyrus_cli.checkout import git
from gyrus_cli.client import Gateway
from gyrus_cli.working_tree.scanning import candidates
from gyrus_shared.errors import Unavailable
from gyrus_shared.overlay_terms import LIFE_HOURS, MAX_MESSAGE_CHARS
from gyrus_shared.rest import MAX_BODY_BYTES, Json
from gyrus_shared.settings import settings

if TYPE_CHECKING:
    from gyrus_cli.working_tree.reading import Differences

Tell = Callable[[str], None]

MAX_REQUESTS = 100
SPARE_BYTES = 2**12  # of a request

_NOTICE = (
    "To answer from your working tree, Gyrus sends {url} what differs from its last commit of {repo}: your uncommitted"
    " files and unpushed commits, with secrets masked and without ignored files. Only you can see them there, and they"
    f" expire after {LIFE_HOURS} hours unused. GYRUS_WORKING_TREE=false turns this off, as does --at HEAD."
)


def overlay_of(gateway: Gateway, repo: Json, root: Path, commit: str, *, is_ahead: bool, tell: Tell) -> str | None:
    """Its revision; None if the files are those of the commit. `is_ahead` says that HEAD is a later commit."""
    if not (found := candidates(root, commit)):
        return None
    from gyrus_cli.working_tree.reading import read_differences  # a clean checkout is spared loading it

    if not (differences := read_differences(root, found, _exclusion(repo))):
        return None
    if not gateway.is_local:
        _tell_once(gateway.url, repo["name"], tell)
    request = {"repo": repo["name"], "commit": commit, "message": _messages_since(root, commit) if is_ahead else ""}
    texts: dict[str, str] = {}
    for _ in range(MAX_REQUESTS):
        body = request | differences.fields()
        for file in (file for file in body["files"] if file["path"] in texts):
            file["text"] = texts[file["path"]]
        reply = gateway.post("/api/overlays", body)
        if reply["at"]:
            return str(reply["at"])
        room = MAX_BODY_BYTES - SPARE_BYTES - _size(request | differences.fields())
        texts = _texts_that_fit(differences, reply["missing"], room)
    raise Unavailable(f"The server still lacks some of them after {MAX_REQUESTS} requests.")


def _texts_that_fit(differences: "Differences", missing: list[str], room: int) -> dict[str, str]:
    from gyrus_cli.working_tree.masking import masked
    from gyrus_cli.working_tree.reading import TOO_LARGE

    texts: dict[str, str] = {}
    for path in (path for path in missing if path in differences.files):
        text = masked(path, differences.files[path].text or "")
        if (size := _size({"text": text})) <= room:
            texts[path], room = text, room - size
        elif texts:
            break
        else:  # JSON's escapes have made it too long for any request
            del differences.files[path]
            differences.left_out[TOO_LARGE].append(path)
    return texts


def _size(value: Json) -> int:
    return len(json.dumps(value, ensure_ascii=False).encode())


def _exclusion(repo: Json) -> Callable[[str], bool]:
    if not (repo["include"] or repo["exclude"]):
        return lambda path: False
    from gyrus_shared.source.globs import exclusion

    return exclusion(repo["include"], repo["exclude"])


def _messages_since(root: Path, commit: str) -> str:
    from gyrus_shared.masking import TextKind, mask
    from gyrus_shared.source.decoding import decode_message

    written = git("rev-list", "--reverse", "--no-merges", "--format=%x00%B%x00", f"{commit}..HEAD", "--", folder=root)
    messages = "\n\n".join(message.strip() for message in (written or "").split("\0")[1::2])
    return mask(decode_message(messages.encode(errors="surrogateescape"), None), TextKind.TYPED)[:MAX_MESSAGE_CHARS]


def _tell_once(url: str, repo: str, tell: Tell) -> None:
    mark = settings().home / "told" / hashlib.sha256(f"{url} {repo}".encode()).hexdigest()[:16]
    if not mark.exists():
        tell(_NOTICE.format(url=url, repo=repo))
        with suppress(OSError):
            settings().home.mkdir(mode=0o700, parents=True, exist_ok=True)
            mark.parent.mkdir(exist_ok=True)
            mark.touch()
