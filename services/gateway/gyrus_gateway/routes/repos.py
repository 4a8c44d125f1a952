"""Adding and inspecting repositories."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import func, or_, select

from gyrus_gateway import webhooks
from gyrus_gateway.access import Authenticated, MayAdminister, MayWrite, over_every_repository, require
from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.freshness import freshen_one
from gyrus_shared.database import transaction
from gyrus_shared.forges.credentials import sealed_for_transit
from gyrus_shared.forges.organisations import find_organisation
from gyrus_shared.forges.rights import rights_notice
from gyrus_shared.index.jobs import cancel_jobs, retry_jobs
from gyrus_shared.index.repos import find_repo, list_repos, removal_explained, statuses
from gyrus_shared.messages import repos
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.organisations import IndexRequestWithToken, Webhook, WebhookRequest
from gyrus_shared.tables import index as tables

router = APIRouter(tags=["repositories"])


@router.get("/repos")
def repo_list(
    caller: Authenticated,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
    organisation: Annotated[Name | None, Query(description="Only those of this organisation.")] = None,
    search: Annotated[Name | None, Query(description="Only those with this in their name or source.")] = None,
) -> repos.RepoPage:
    with transaction(caller, read_only=True) as db:
        where = [tables.repos.c.organisation_id == find_organisation(db, organisation).id] if organisation else []
        if search:
            where.append(or_(*(text.icontains(search, autoescape=True) for text in tables.repos.c["name", "source"])))
        total = db.execute(select(func.count()).select_from(tables.repos).where(*where)).scalar_one()
        listed = statuses(db, list_repos(db, *where, limit=limit, offset=offset))
        return repos.RepoPage(repos=listed, total=total, notice=rights_notice(db))


@router.get("/repos/{name}")
def repo_status(caller: Authenticated, name: Name) -> repos.RepoStatus:
    with transaction(caller, read_only=True) as db:
        return statuses(db, [find_repo(db, name)])[0]


@router.post("/repos", status_code=202)
async def index(caller: Authenticated, request: IndexRequestWithToken) -> repos.RepoStatus:
    """Add or update a repository. The work goes on after the reply; `GET /api/repos/{name}` follows it.

    It needs the write role, unless it only has an indexed repository catch up (`keep_scope`), as polling would.
    A `token` needs an admin of every repository.
    """
    call = repos.IndexCall(**request.model_dump(exclude={"token"}))
    if request.token:
        over_every_repository(require(caller, "admin"))
        call.sealed_token = sealed_for_transit(caller.tenant_id, request.token)
    return await dispatch(repos.INDEX, caller if request.only_catches_up else require(caller, "write"), call)


@router.post("/repos/{name}/retry", status_code=202)
def retry(caller: MayWrite, name: Name, choice: repos.JobChoice | None = None) -> repos.RepoStatus:
    """Queue its failed and cancelled jobs again. They go on from what is stored."""
    with removal_explained(caller.tenant_id), transaction(caller) as db:
        repo = find_repo(db, name)
        retry_jobs(db, repo, choice.stage if choice else None)
        [status] = statuses(db, [repo])
    return status


@router.post("/repos/{name}/cancel")
def cancel(caller: MayWrite, name: Name, choice: repos.JobChoice | None = None) -> repos.RepoStatus:
    """Stop its unfinished jobs. What is indexed stays, and no poll or webhook starts a cancelled job again."""
    with removal_explained(caller.tenant_id), transaction(caller) as db:
        repo = find_repo(db, name)
        cancel_jobs(db, repo, choice.stage if choice else None)
        return statuses(db, [repo])[0]


@router.post("/repos/{name}/webhook")
def set_repo_webhook(caller: MayAdminister, name: Name, request: WebhookRequest) -> Webhook:
    """Make its webhook, or give that a new secret."""
    with removal_explained(caller.tenant_id), transaction(caller) as db:
        return webhooks.set_webhook(db, caller.tenant_id, "repo_id", find_repo(db, name).id, request.secret)


@router.delete("/repos/{name}/webhook")
def remove_repo_webhook(caller: MayAdminister, name: Name) -> repos.Removed:
    with removal_explained(caller.tenant_id), transaction(caller) as db:
        return repos.Removed(removed=webhooks.remove_webhook(db, "repo_id", find_repo(db, name).id))


@router.post("/index-plan")
async def index_plan(caller: MayWrite, request: repos.IndexRequest) -> repos.IndexPlan:
    """What `POST /api/repos` would do. Nothing is stored."""
    return await dispatch(repos.PLAN, caller, request)


@router.post("/coverage")
async def coverage(caller: MayWrite, request: repos.CoverageRequest) -> repos.Coverage:
    """How each file at the tip would be indexed, and why. Nothing is stored."""
    return await dispatch(repos.COVERAGE, caller, request)


@router.post("/known-commits")
async def known_commits(caller: Authenticated, request: repos.KnownCommitsRequest) -> repos.KnownCommits:
    """Lets a client with unpushed work find the newest commit that it shares with the server."""
    await freshen_one(caller, request.repo)
    return await dispatch(repos.KNOWN_COMMITS, caller, request)
