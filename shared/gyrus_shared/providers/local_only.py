"""Which repositories must not reach a provider. The service that calls one asks here, whatever its caller says."""

from collections.abc import Iterable

from gyrus_shared.database import among, transaction
from gyrus_shared.index.repos import list_repos
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.index import repos


def withheld_repos(caller: Caller, names: Iterable[str]) -> set[str]:
    """Those of `names` that are local-only, or that no longer exist and so might have been."""
    named = set(names)
    if caller.local_only:
        return named
    with transaction(caller) as db:
        return named - {repo.name for repo in list_repos(db, among(repos.c.name, named)) if not repo.scope.local_only}
