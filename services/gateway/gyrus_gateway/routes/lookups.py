"""Look-ups: exact answers about text, symbols and commits, at any revision."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.messages import lookups
from gyrus_shared.messages.calls import Name

router = APIRouter(tags=["look-ups"])


@router.get("/grep")
async def grep(caller: Authenticated, request: Annotated[lookups.GrepRequest, Query()]) -> lookups.Grepped:
    """The lines that match a text or a regular expression."""
    return await dispatch(lookups.GREP, caller, request)


@router.get("/symbol/{name:path}")
async def symbol(
    caller: Authenticated, name: Name, options: Annotated[lookups.SymbolOptions, Query()]
) -> lookups.SymbolFacts:
    """A name's definitions, callers and referrers, what it calls, and the files that mention it."""
    return await dispatch(lookups.SYMBOL, caller, lookups.SymbolRequest(name=name, **vars(options)))


@router.get("/body")
async def body(caller: Authenticated, request: Annotated[lookups.BodyRequest, Query()]) -> lookups.Body:
    """The text of a symbol or a file. A symbol is followed to the name and file that it had at that commit."""
    return await dispatch(lookups.BODY, caller, request)


@router.get("/history")
async def history(caller: Authenticated, request: Annotated[lookups.HistoryRequest, Query()]) -> lookups.History:
    """Every version of a symbol, newest first, through renames, moves, deletion and revival."""
    return await dispatch(lookups.HISTORY, caller, request)


@router.get("/commit/{hash:path}")
async def commit(
    caller: Authenticated,
    revision: Annotated[Name, Path(alias="hash", description="Or any other revision.")],
    options: Annotated[lookups.CommitOptions, Query()],
) -> lookups.CommitFacts:
    """What a commit did to files and symbols."""
    return await dispatch(lookups.COMMIT, caller, lookups.CommitRequest(revision=revision, **vars(options)))


@router.get("/timeline")
async def timeline(caller: Authenticated, request: Annotated[lookups.TimelineRequest, Query()]) -> lookups.Timeline:
    """The commits of git's `from_commit..at`, with the symbols that each changed."""
    return await dispatch(lookups.TIMELINE, caller, request)
