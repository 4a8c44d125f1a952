"""Look-ups: exact answers about text, symbols and commits, at any revision."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from gyrus_gateway.access import Authenticated
from gyrus_gateway.freshness import dispatch_fresh
from gyrus_shared.messages import lookups
from gyrus_shared.messages.calls import Name

router = APIRouter(tags=["look-ups"])


@router.get("/grep")
async def grep(caller: Authenticated, request: Annotated[lookups.GrepRequest, Query()]) -> lookups.Grepped:
    """The lines that match a text or a regular expression."""
    return await dispatch_fresh(lookups.GREP, caller, request)


@router.get("/symbol/{name:path}")
async def symbol(
    caller: Authenticated, name: Name, options: Annotated[lookups.SymbolOptions, Query()]
) -> lookups.SymbolFacts:
    """A name's definitions, callers and referrers, what it calls, and the files that mention it."""
    return await dispatch_fresh(lookups.SYMBOL, caller, lookups.SymbolRequest(name=name, **vars(options)))


@router.get("/body")
async def body(caller: Authenticated, request: Annotated[lookups.BodyRequest, Query()]) -> lookups.Body:
    """The text of a symbol or a file. A symbol is followed to the name and file that it had at that commit."""
    return await dispatch_fresh(lookups.BODY, caller, request)


@router.get("/history")
async def history(caller: Authenticated, request: Annotated[lookups.HistoryRequest, Query()]) -> lookups.History:
    """Every version of a symbol, newest first, through renames, moves, deletion and revival."""
    return await dispatch_fresh(lookups.HISTORY, caller, request)


@router.get("/commit/{hash:path}")
async def commit(
    caller: Authenticated,
    revision: Annotated[Name, Path(alias="hash", description="Or any other revision.")],
    options: Annotated[lookups.CommitOptions, Query()],
) -> lookups.CommitFacts:
    """What a commit did to files and symbols."""
    return await dispatch_fresh(lookups.COMMIT, caller, lookups.CommitRequest(revision=revision, **vars(options)))


@router.get("/timeline")
async def timeline(caller: Authenticated, request: Annotated[lookups.TimelineRequest, Query()]) -> lookups.Timeline:
    """The commits of git's `from_commit..at`, with the symbols that each changed."""
    return await dispatch_fresh(lookups.TIMELINE, caller, request)


@router.get("/activity")
async def activity(caller: Authenticated, request: Annotated[lookups.InRange, Query()]) -> lookups.Activity:
    """How many of a timeline's commits fall in each hour, day, week, month or year."""
    return await dispatch_fresh(lookups.ACTIVITY, caller, request)


@router.get("/changes")
async def changes(caller: Authenticated, request: Annotated[lookups.ChangesRequest, Query()]) -> lookups.Changes:
    """The symbols that differ between `from_commit` and `at`, followed through renames and moves."""
    return await dispatch_fresh(lookups.CHANGES, caller, request)


@router.get("/refs")
async def refs(caller: Authenticated, request: Annotated[lookups.RefsRequest, Query()]) -> lookups.Refs:
    """Branches and tags."""
    return await dispatch_fresh(lookups.REFS, caller, request)
