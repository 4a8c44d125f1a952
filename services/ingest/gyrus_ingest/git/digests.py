"""A digest of a repository's refs. While it stays the same there is nothing new to index."""

import hashlib
import re
from pathlib import Path

from gyrus_ingest.git.command import git, git_or_nothing


def digest_of_listing(listing: bytes) -> str:
    return hashlib.sha256(b"\n".join(sorted(listing.splitlines()))).hexdigest()


def digest_of_mirror(folder: Path) -> str:
    """Equal to the digest of the remote's own listing, if the mirror is up to date."""
    return digest_of_listing(_list(folder, "refs/heads", "refs/tags"))


def digest_of_local(folder: Path) -> str:
    heads = re.findall(rb"^HEAD \w+$", git_or_nothing(folder, "worktree", "list", "--porcelain"), re.MULTILINE)
    return digest_of_listing(b"\n".join([_list(folder, "refs/heads", "refs/tags", "refs/remotes"), *heads]))


def _list(folder: Path, *prefixes: str) -> bytes:
    return git(folder, "for-each-ref", "--format=%(objectname)%09%(refname)", *prefixes)
