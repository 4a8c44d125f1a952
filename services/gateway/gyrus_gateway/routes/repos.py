"""Adding, inspecting and removing repositories."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import func, select

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared import tables
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import find_repo, list_repos, statuses
from gyrus_shared.messages import repos
from gyrus_shared.messages.calls import InRepo, Name

router = APIRouter(tags=["repositories"])


@router.get("/repos")
def repo_list(
    caller: Authenticated,
    limit: Annotated[int, Query(ge=1, le=1000)] = 200,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> repos.RepoPage:
    with transaction(caller, read_only=True) as db:
        total = db.execute(select(func.count()).select_from(tables.repos)).scalar_one()
        return repos.RepoPage(repos=statuses(db, list_repos(db, limit=limit, offset=offset)), total=total)


@router.get("/repos/{name}")
def repo_status(caller: Authenticated, name: Name) -> repos.RepoStatus:
    with transaction(caller, read_only=True) as db:
        return statuses(db, [find_repo(db, name)])[0]


@router.delete("/repos/{name}")
async def remove(caller: Authenticated, name: Name) -> repos.Removed:
    """Delete a repository's index and mirror. The repository itself is not touched."""
    return await dispatch(repos.REMOVE, caller, InRepo(repo=name))


@router.post("/repos", status_code=202)
async def index(caller: Authenticated, request: repos.IndexRequest) -> repos.RepoStatus:
    """Add or update a repository. The work goes on after the reply; `GET /api/repos/{name}` follows it."""
    return await dispatch(repos.INDEX, caller, request)


@router.post("/index-plan")
async def index_plan(caller: Authenticated, request: repos.IndexRequest) -> repos.IndexPlan:
    """What `POST /api/repos` would do. Nothing is stored."""
    return await dispatch(repos.PLAN, caller, request)


@router.post("/coverage")
async def coverage(caller: Authenticated, request: repos.CoverageRequest) -> repos.Coverage:
    """How each file at the tip would be indexed, and why. Nothing is stored."""
    return await dispatch(repos.COVERAGE, caller, request)


@router.post("/known-commits")
async def known_commits(caller: Authenticated, request: repos.KnownCommitsRequest) -> repos.KnownCommits:
    """Lets a client with unpushed work find the newest commit that it shares with the server."""
    return await dispatch(repos.KNOWN_COMMITS, caller, request)
