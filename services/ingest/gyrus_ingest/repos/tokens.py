"""Stores a token, unless that would stop the updates of a repository that can be read now."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from gyrus_ingest.git.sources import remote_for
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput, Conflict
from gyrus_shared.forges.credentials import Credential, store_credential, token_in_transit, would_use
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.organisations import SetCredential, StoredCredential

REPOS_TRIED = 8  # a host's token may serve thousands, and a mistyped one fails on them all


def set_credential(caller: Caller, request: SetCredential) -> StoredCredential:
    credential = Credential(request.username, token_in_transit(caller.tenant_id, request.sealed_token))
    if not request.force:
        with transaction(caller) as db:
            served = [repo for repo in would_use(db, request.url) if repo.upstream != "missing"]
        working_first = sorted(served, key=lambda repo: repo.check_error is not None)
        with ThreadPoolExecutor(REPOS_TRIED) as threads:
            broken = [*filter(None, threads.map(partial(_name_if_broken, credential), working_first[:REPOS_TRIED]))]
        if broken:
            raise BadInput(
                f"This token cannot read {', '.join(broken)}, which can be read without it, so it was not stored. "
                "Check it, or use `force` (--force)."
            )
    with transaction(caller) as db:
        return store_credential(db, caller.tenant_id, request.url, credential)


def _name_if_broken(credential: Credential, repo: Repo) -> str | None:
    try:
        remote = remote_for(repo.tenant_id, repo.source, repo.organisation_id)
        remote.list_refs()
    except (BadInput, Conflict):
        return None  # it cannot be read as things are, so there is nothing to lose
    try:
        replace(remote, credential=credential).list_refs()
    except BadInput:
        return repo.name
    return None
