"""Writes Gyrus into a client's configuration file."""

import codecs
import os
import shutil
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

from gyrus_cli.agents.clients import IN_WORKSPACE, Entry, McpClient
from gyrus_cli.agents.entries import into_json, into_toml
from gyrus_cli.checkout import worktree
from gyrus_shared.errors import BadInput, InvalidRequest

MAX_BYTES = 64 * 2**20  # one client keeps its history in the same file

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be", b"": "utf-8"}


def file_of(client: McpClient, *, for_user: bool) -> Path:
    root = worktree() or Path.cwd()
    files = client.user_files() if for_user else [root / name for name in client.project_files]
    return next((file for file in files if os.path.lexists(file)), files[0])


def entry_for(client: McpClient, url: str | None, *, for_user: bool, signs_in: bool) -> Entry:
    if url:
        return client.http(_endpoint(url)) | ({} if signs_in else client.with_key)
    arguments = ["mcp", *(IN_WORKSPACE if ("user" if for_user else "project") in client.in_workspace else ())]
    # A project's file is shared with teammates, so it names no path of this machine if it can help it.
    if not for_user and shutil.which("gyrus"):
        return client.stdio("gyrus", arguments)
    if (script := Path(sys.executable).with_name("gyrus")).is_file():
        return client.stdio(str(script), arguments)
    return client.stdio(sys.executable, ["-P", "-m", "gyrus_cli", *arguments])


def _endpoint(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_plain = parts.scheme in ("http", "https") and parts.hostname and not set("@?# ") & set(url)
    except ValueError:
        is_plain = False
    if not (is_plain and url.isprintable()):
        raise InvalidRequest("Give the gateway's address as https://HOST[/PATH], with no key or password in it.")
    return url.rstrip("/").removesuffix("/mcp") + "/mcp"


def configured(text: str, file: Path, client: McpClient, entry: Entry) -> str:
    return (into_toml if file.suffix == ".toml" else into_json)(text, client.section, entry)


def install(file: Path, client: McpClient, entry: Entry, *, private: bool) -> bool:
    """Says whether the file had to change."""
    try:
        real = Path(os.path.realpath(file))  # a link stays a link
        old = _read(real)
        mark, encoding = next(known for known in _MARKS.items() if old.startswith(known[0]))
        # Bytes of a legacy encoding, in a comment or a path, pass through as they are.
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        text = old.removeprefix(mark).decode(encoding, errors)
        if "\0" in text:
            raise ValueError("it is neither UTF-8 nor UTF-16 with a byte order mark")
        new = mark + configured(text, file, client, entry).encode(encoding, errors)
        if new != old:
            _replace(real, new, private=private)
    except OSError as error:
        raise BadInput(f"Cannot update {file}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        advice = "Nothing was changed: mend it, or paste in what --print shows."
        raise BadInput(f"Cannot update {file}: {str(error).rstrip('.')}. {advice}") from None
    return new != old


def _read(file: Path) -> bytes:
    if not os.path.lexists(file):
        return b""
    if not file.is_file() or file.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is not a plain file of at most {MAX_BYTES // 2**20} MiB")
    return file.read_bytes()


def _replace(file: Path, data: bytes, *, private: bool) -> None:
    """The client never sees half a file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".gyrus-") as folder:
        draft = Path(folder, file.name)
        draft.touch(0o600 if private else 0o666)
        with draft.open("wb") as output:
            output.write(data)
            output.flush()
            os.fsync(output.fileno())
        if file.exists():
            if os.geteuid() == 0:  # under sudo, the file stays its owner's
                os.chown(draft, file.stat().st_uid, file.stat().st_gid)
            shutil.copymode(file, draft)
        draft.replace(file)
