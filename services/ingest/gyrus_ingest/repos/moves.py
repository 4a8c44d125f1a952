"""A repository follows its folder when that is moved or renamed."""

from pathlib import Path

from gyrus_ingest.git import sources
from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.refs import read_refs
from gyrus_ingest.git.roots import LocalHistory
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput, Conflict
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import repos


def moved_to(caller: Caller, source: str, name: str | None) -> list[Repo]:
    """The repositories whose folder is now at `source`. There are several if one folder was indexed more than once."""
    if not sources.is_local(source):
        return []
    with transaction(caller) as db:
        if list_repos(db, repos.c.source == source, *([repos.c.name == name] if name else [])):
            return []
        in_folders = list_repos(db, repos.c.source.startswith("/"))
    if not (candidates := [repo for repo in in_folders if name in (None, repo.name)]):
        return []
    allowance = sources.allowance_for(caller.tenant_id)
    folder = sources.local_git_folder(Path(source), allowance)
    objects = Objects(folder / "objects")
    history = LocalHistory(folder, objects, read_refs(folder, objects).tip)

    def is_here(repo: Repo) -> bool:
        if repo.tip and objects.commit(repo.tip):
            return True
        # A fork has the same root too, so that alone counts only when someone names the repository.
        return bool(name) and (repo.root is None or history.continues(repo.root, repo.tip))

    left = {repo.source for repo in candidates if is_here(repo) and _has_left(repo, allowance)}
    if len(left) > 1:
        names = ", ".join(repo.name for repo in candidates if repo.source in left)
        raise Conflict(f"{source} may be the new folder of any of {names}. Say which with `gyrus index --name`.")
    return [repo for repo in in_folders if repo.source in left]


def _has_left(repo: Repo, allowance: Allowance) -> bool:
    """Its folder is gone, is a link to elsewhere, or holds another repository."""
    try:
        if sources.check_path(Path(repo.source), allowance) != repo.source:
            return True
        objects = Objects(sources.local_git_folder(Path(repo.source), allowance) / "objects")
    except BadInput:
        return True
    return repo.root is not None and not objects.commit(repo.root)
