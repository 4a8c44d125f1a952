"""Where a repository's objects come from: a folder, read in place, or a URL, fetched into a mirror."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from gyrus_ingest.git.command import TRANSPORTS, GitFailed, git, git_or_nothing
from gyrus_shared.errors import BadInput
from gyrus_shared.index.repos import Repo
from gyrus_shared.settings import settings

FETCH_SECONDS = 2 * 3600

_URL = re.compile(r"(?P<transport>[a-z][a-z0-9+]*)://(?:(?P<user>[^/]*)@)?[^/@\s-][^/@\s]*/\S+")
_SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]*:(?![:/]/?/|:)[^\s:]+")


def is_local(source: str) -> bool:
    return source.startswith("/")


def check_source(source: str) -> str:
    """The one spelling under which a repository is stored, once it is known to be readable and not empty."""
    if source.startswith("file://"):
        source = unquote(source.removeprefix("file://"))
    return _check_path(Path(source)) if is_local(source) else _check_url(source.rstrip("/"))


def name_of(source: str) -> str:
    last = re.split(r"[/:]", source.removesuffix(".git").rstrip("/"))[-1]
    return re.sub(r"[^\w.-]+", "-", last).strip(".-")[:80] or "repository"


def _check_path(path: Path) -> str:
    _require_allowed(path)
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a parent is closed)
        raise BadInput(f"{path} is not a git repository: there is no such folder.")
    folder = _local_git_folder(path)
    if git(folder, "rev-parse", "--show-object-format") != b"sha1":
        raise BadInput(f"{path} names its objects by SHA-256, a repository format that Gyrus cannot read yet.")
    if not git(folder, "for-each-ref", "--count=1", "--format=ref") and not git_or_nothing(
        folder, "rev-parse", "--verify", "HEAD"
    ):
        raise BadInput(f"{path} is an empty repository: it has no commits yet.")
    # Worktrees and subfolders all come to the main checkout.
    return str(folder.parent if folder.name == ".git" else folder)


def _local_git_folder(path: Path) -> Path:
    try:
        folder = Path(os.fsdecode(git(path, "rev-parse", "--path-format=absolute", "--git-common-dir"))).resolve()
    except GitFailed as error:
        if "not a git repository" in str(error):
            raise BadInput(f"{path} is not a git repository, nor inside one.") from None
        raise BadInput(f"Cannot read the repository at {path}: {error}") from None
    _require_allowed(folder)
    return folder


def _require_allowed(path: Path) -> None:
    if path.resolve().is_relative_to(settings().home / "mirrors"):
        raise BadInput(f"{path} is one of Gyrus's own mirrors. Give the repository's URL.")
    if not any(path.resolve().is_relative_to(root.resolve()) for root in settings().local_roots):
        raise BadInput(f"This server does not index {path}: give a URL, or a path under its GYRUS_LOCAL_ROOTS.")


def _check_url(url: str) -> str:
    parts = _URL.fullmatch(url)
    if not (parts["transport"] in TRANSPORTS if parts else _SCP_LIKE.fullmatch(url)):
        raise BadInput(f"The source must be an absolute path or a git URL ({', '.join(TRANSPORTS)}).")
    if parts and parts["user"] and (":" in parts["user"] or parts["transport"] != "ssh"):
        raise BadInput("Leave the credentials out of the URL, which is stored; git's credential helpers are used.")
    try:
        heads = git(Path("/"), "ls-remote", "--heads", "--tags", "--", url)
    except GitFailed as error:
        raise BadInput(f"Cannot read the repository at {url}: {error}") from None
    if not heads:
        raise BadInput(f"{url} is an empty repository: it has no commits yet.")
    if len(heads.split()[0]) != 40:
        raise BadInput(f"{url} names its objects by SHA-256, a repository format that Gyrus cannot read yet.")
    return url


def git_folder(repo: Repo, *, fetch: bool) -> Path:
    """The folder that holds `objects`. A missing mirror is fetched in any case."""
    if is_local(repo.source):
        return _local_git_folder(Path(repo.source))
    mirror = _mirror_of(repo)
    if fetch or not mirror.exists():
        mirror.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(mirror.with_suffix(".lock")):
            _fetch(repo.source, mirror)
    return mirror


@contextmanager
def passing_git_folder(source: str) -> Iterator[Path]:
    """For a look at a repository that leaves nothing behind."""
    if is_local(source):
        yield _local_git_folder(Path(source))
        return
    with tempfile.TemporaryDirectory(prefix="gyrus-") as folder:
        _fetch(source, Path(folder))
        yield Path(folder)


def remove_mirror(repo: Repo) -> None:
    shutil.rmtree(_mirror_of(repo), ignore_errors=True)
    _mirror_of(repo).with_suffix(".lock").unlink(missing_ok=True)


def _mirror_of(repo: Repo) -> Path:
    return settings().home / "mirrors" / f"{repo.tenant_id}-{repo.id}.git"


def _fetch(url: str, mirror: Path) -> None:
    git(mirror.parent, "init", "--quiet", "--bare", "--template=", mirror.name)
    for stale in (*mirror.glob("*.lock"), *mirror.glob("refs/**/*.lock")):  # left by a fetch that was killed
        stale.unlink()
    try:
        # Branches and tags only: a forge's other refs hold strangers' unmerged pull requests.
        specs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        git(mirror, "fetch", "--quiet", "--prune", "--no-write-fetch-head", "--", url, *specs, timeout=FETCH_SECONDS)
        if head := re.match(rb"ref: (refs/heads/\S+)", git(mirror, "ls-remote", "--symref", "--", url, "HEAD")):
            git(mirror, "symbolic-ref", "HEAD", os.fsdecode(head[1]))
    except GitFailed as error:
        raise BadInput(f"Cannot fetch {url}: {error}") from None
