"""Asks git which paths may differ from a commit. None of the repository's programs run, and its index is not locked."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from gyrus_cli.checkout import git
from gyrus_shared.errors import Unavailable

ABSENT, LINK, SUBMODULE = "000000", "120000", "160000"  # modes


class SuspectPath(NamedTuple):
    path: str
    old_hash: str | None = None  # in the commit
    mode: str | None = None  # None for a file that git does not track
    staged_hash: str | None = None  # if the file on disk is as it was staged
    filter: str | None = None  # that git would store it through


def candidates(root: Path, commit: str) -> list[SuspectPath]:
    """Tracked files, and then new ones from the top down. Git also names those that were only touched."""
    keys = (git("config", "-z", "--name-only", "--get-regexp", r"^filter\.", folder=root) or "").split("\0")
    filters = {key.removeprefix("filter.").rpartition(".")[0] for key in keys if key}
    config = {f"filter.{name}.{key}": "" for name in filters for key in ("clean", "process", "required")}
    config["core.fsmonitor"] = ""

    def listed(*arguments: str) -> list[str]:
        if (output := git(*arguments, folder=root, config=config)) is None:
            raise Unavailable(f"`git {arguments[0]}` failed in {root}.")
        return output.split("\0")[:-1]

    with ThreadPoolExecutor(1) as beside:
        untracked = beside.submit(listed, "ls-files", "-z", "--others", "--exclude-standard")
        raw = listed("diff-index", "-z", "--raw", "--no-renames", "--ignore-submodules=dirty", commit, "--")
    found = {path: _tracked(path, about) for about, path in zip(raw[::2], raw[1::2], strict=True)}
    if any(each.mode == ABSENT for each in found.values()) and not _has_index(root):
        return []
    for path in sorted(untracked.result(), key=lambda path: (path.count("/"), path)):
        if not path.endswith("/"):  # another repository
            found[path] = SuspectPath(path, found[path].old_hash if path in found else None)
    if filters and found:
        asked = b"\0".join(map(os.fsencode, found))
        answers = git("check-attr", "-z", "--stdin", "filter", folder=root, config=config, stdin=asked)
        if answers is None:
            raise Unavailable(f"`git check-attr` failed in {root}.")
        fields = answers.split("\0")
        for path, name in zip(fields[::3], fields[2::3], strict=False):
            if name in filters:
                found[path] = found[path]._replace(filter=name)
    return list(found.values())


def _has_index(root: Path) -> bool:
    """A clone made with --no-checkout has none, and git takes all of its files for deleted."""
    return (root / (git("rev-parse", "--git-path", "index", folder=root) or "")).exists()


def _tracked(path: str, about: str) -> SuspectPath:
    _, mode, old_hash, new_hash, _ = about.split()
    return SuspectPath(path, old_hash if old_hash.strip("0") else None, mode, new_hash if new_hash.strip("0") else None)
