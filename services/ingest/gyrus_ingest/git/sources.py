"""Where a repository's objects come from: a folder, read in place, or a URL, fetched into a mirror."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from gyrus_ingest.forges.github_app import usable
from gyrus_ingest.git.command import GitFailed, git, git_or_nothing, require_recent_git
from gyrus_ingest.git.mirrors import temporary_mirror
from gyrus_ingest.git.remotes import Remote
from gyrus_ingest.repos.guards import Allowance, allowance_of
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import PORTS
from gyrus_shared.forges.credentials import AppKey, Credential, credential_for

_URL = re.compile(r"(?P<transport>[a-z][a-z0-9+]*)://(?:(?P<user>[^/]*)@)?[^/@\s-][^/@\s]*/\S+")
_SCP_LIKE = re.compile(r"(?:\w[\w.-]*@)?\w[\w.-]*:(?![:/]/?/|:)[^\s:]+")


def is_local(source: str) -> bool:
    return source.startswith("/")


def as_path_or_url(source: str) -> str:
    if source.startswith("file://"):
        source = unquote(source.removeprefix("file://"))
    if "\0" in source:
        raise BadInput("The source must not contain a NUL character.")
    return source if is_local(source) else source.rstrip("/")


def check_source(tenant_id: int, source: str, credential: Credential | None = None) -> str:
    """The one spelling under which a repository is stored, once it is known to be allowed, readable and not empty."""
    source = as_path_or_url(source)
    if is_local(source):
        return check_path(Path(source), allowance_for(tenant_id))
    return _check_url(tenant_id, source, credential)


def name_of(source: str) -> str:
    return as_name(re.split(r"[/:]", source.removesuffix(".git").rstrip("/"))[-1])


def as_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text).strip(".-")[:80] or "repository"


def allowance_for(tenant_id: int) -> Allowance:
    with transaction(tenant_id) as db:
        return allowance_of(db)


def remote_for(tenant_id: int, url: str, organisation_id: int | None = None) -> Remote:
    with transaction(tenant_id) as db:
        allowance, stored = allowance_of(db), credential_for(db, url, organisation_id)
    if isinstance(stored, AppKey):
        allowance.require_forge(stored.place)
    return Remote(url, allowance, usable(stored, tenant_id))


def check_path(path: Path, allowance: Allowance) -> str:
    folder = local_git_folder(path, allowance)
    if git(folder, "rev-parse", "--show-object-format") != b"sha1":
        raise BadInput(f"{path} names its objects by SHA-256, a repository format that Gyrus cannot read yet.")
    has_refs = git(folder, "for-each-ref", "--count=1", "--format=ref")
    if not (has_refs or git_or_nothing(folder, "rev-parse", "--verify", "HEAD")):
        raise BadInput(f"{path} is an empty repository: it has no commits yet.")
    # Worktrees and subfolders all come to the main checkout.
    return str(folder.parent if folder.name == ".git" else folder)


def local_git_folder(path: Path, allowance: Allowance) -> Path:
    """The folder that holds `objects`."""
    allowance.require_path(path)
    require_recent_git()
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where a parent is closed)
        raise BadInput(f"{path} is not a git repository: there is no such folder.")
    try:
        folder = Path(os.fsdecode(git(path, "rev-parse", "--path-format=absolute", "--git-common-dir"))).resolve()
    except GitFailed as error:
        if "not a git repository" in str(error):
            raise BadInput(f"{path} is not a git repository, nor inside one.") from None
        raise BadInput(f"Cannot read the repository at {path}: {error}") from None
    allowance.require_path(folder)
    allowance.require_contained(folder)
    return folder


@contextmanager
def temporary_git_folder(tenant_id: int, source: str) -> Iterator[Path]:
    """A git folder in which to look at a repository without leaving anything behind."""
    if is_local(source):
        yield local_git_folder(Path(source), allowance_for(tenant_id))
        return
    with temporary_mirror(remote_for(tenant_id, source)) as folder:
        yield folder


def _check_url(tenant_id: int, url: str, credential: Credential | None) -> str:
    parts = _URL.fullmatch(url)
    if not (parts["transport"] in PORTS if parts else _SCP_LIKE.fullmatch(url)):
        raise BadInput(f"The source must be an absolute path or a git URL ({', '.join(PORTS)}).")
    if parts and parts["user"] and (":" in parts["user"] or parts["transport"] != "ssh"):
        raise BadInput("Leave the credentials out of the URL, which is stored. `gyrus credentials set` takes a token.")
    remote = Remote(url, allowance_for(tenant_id), credential) if credential else remote_for(tenant_id, url)
    if not (heads := remote.list_refs()):
        raise BadInput(f"{url} is an empty repository: it has no commits yet.")
    if len(heads.split()[0]) != 40:
        raise BadInput(f"{url} names its objects by SHA-256, a repository format that Gyrus cannot read yet.")
    return url
