"""The git checkout that the command was run in."""

import hashlib
import os
import re
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gyrus_shared.git_options import ANY_OWNER_ON_OLD_GIT, ANY_REPOSITORY


@dataclass(frozen=True)
class Checkout:
    source: str  # as the ingest service spells it: the main worktree, or a bare repository's folder

    @classmethod
    def here(cls) -> "Checkout | None":
        if not (found := git("rev-parse", "--path-format=absolute", "--git-common-dir")):
            return None
        folder = Path(found).resolve()
        return cls(str(folder.parent if folder.name == ".git" else folder))

    def commit(self, revision: str) -> str | None:
        """None if git does not know the revision, or finds it ambiguous."""
        return git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")

    def ancestors(self, commit: str, limit: int) -> list[str]:
        """The commit and its ancestors, newest first."""
        return (git("rev-list", "--date-order", f"--max-count={limit}", commit, "--") or "").split()

    def count_between(self, ancestor: str, commit: str) -> int:
        return int(git("rev-list", "--count", f"{ancestor}..{commit}", "--") or 0)

    def differences(self, commit: str, paths: Collection[str]) -> dict[str, Literal["changed", "missing"]]:
        """The commit's files that differ on disk, whether the change is committed, staged or neither.

        `git diff` would run the repository's filters, and lock the index under the user's own git commands.
        """
        if not (paths and (root := worktree())):
            return {}
        listed = git("--literal-pathspecs", "ls-tree", "-z", "--full-tree", commit, "--", *paths) or ""
        found: dict[str, Literal["changed", "missing"]] = {}
        for entry in filter(None, listed.split("\0")):
            about, _, path = entry.partition("\t")
            _, kind, blob = about.split()
            try:
                if kind == "blob" and not _holds(root / path, blob):
                    found[path] = "changed"
            except OSError:
                found[path] = "missing"
        return found

    def remotes(self) -> list[str]:
        """Where it was cloned from, `origin` first: as written, and as `insteadOf` rewrites that."""
        written = re.findall(r"^remote\.(.*?)\.url (.*)", git("config", "--get-regexp", r"^remote\.") or "", re.M)
        rewritten = re.findall(r"^(.*?)\t(.*) \(fetch\)", git("remote", "--verbose") or "", re.M)
        return [url for _, url in sorted([*written, *rewritten], key=lambda remote: remote[0] != "origin")]


def worktree() -> Path | None:
    """The top folder of the files that the command was run among."""
    return Path(found) if (found := git("rev-parse", "--show-toplevel")) else None


def with_paths_from_top(fields: Mapping[str, Any]) -> dict[str, Any]:
    """A request's fields. The server knows nothing of the working directory, or of where the checkout lies."""
    paths = {name: fields[name] for name in ("name", "names", "file", "about") if fields.get(name)}
    return {**fields} | {
        name: from_top(value) if isinstance(value, str) else list(map(from_top, value)) for name, value in paths.items()
    }


def from_top(written: str) -> str:
    """A path such as `.`, `../a.py:10` or `/home/me/app/a.py`, from the worktree's top. Anything else is kept."""
    path, colon, rest = written.partition(":")
    if path.partition("/")[0] not in ("", ".", "..") or not os.path.lexists(path) or not (root := worktree()):
        return written
    place = Path(path)
    place = place.parent.resolve() / place.name if place.is_symlink() else place.resolve()  # git holds the link itself
    return f"{place.relative_to(root)}{colon}{rest}" if place.is_relative_to(root) else written


def _holds(file: Path, blob: str) -> bool:
    """Whether the file is that git object, give or take the line endings that a checkout may change."""
    if not file.is_symlink() and not file.is_file():
        raise FileNotFoundError(file)
    data = os.fsencode(file.readlink()) if file.is_symlink() else file.read_bytes()
    digest = hashlib.sha1 if len(blob) == 40 else hashlib.sha256
    return any(
        digest(b"blob %d\0%b" % (len(text), text)).hexdigest() == blob for text in (data, data.replace(b"\r\n", b"\n"))
    )


def same_place(one: str, other: str) -> bool:
    """Whether two git URLs name one repository, by whichever transport."""
    return _place(one) == _place(other)


def _place(url: str) -> str:
    host_and_path = re.sub(r"^(\w+://)?([^/@]*@)?", "", url.lower())
    return re.sub(r":(\d+/)?", "/", host_and_path, count=1).rstrip("/").removesuffix(".git").rstrip("/")


def git(
    *arguments: str, folder: Path | None = None, config: Mapping[str, str] | None = None, stdin: bytes = b""
) -> str | None:
    """What it prints; None if it fails."""
    command = ["git", *ANY_REPOSITORY, *arguments]
    environment = os.environ | {"LC_ALL": "C", "GIT_ALLOW_PROTOCOL": "none"}  # a partial clone must not start fetching
    # Unlike `-c`, these take a key that holds an equals sign.
    for number, (key, value) in enumerate((config or {}).items(), int(environment.get("GIT_CONFIG_COUNT") or 0)):
        environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        environment["GIT_CONFIG_COUNT"] = str(number + 1)
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, cwd=folder)
        if b"safe.directory" in done.stderr:  # only then, since this hides the system's own configuration
            environment |= ANY_OWNER_ON_OLD_GIT
            done = subprocess.run(command, input=stdin, capture_output=True, env=environment, cwd=folder)
    except OSError:
        return None
    return None if done.returncode or b"ambiguous" in done.stderr else os.fsdecode(done.stdout).removesuffix("\n")
