"""Look-ups: exact answers about text, symbols and commits, at any revision."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from gyrus_gateway.access import Authenticated
from gyrus_gateway.across import relay_across
from gyrus_gateway.freshness import relay_fresh
from gyrus_shared.messages import lookups
from gyrus_shared.messages.blame import BLAME, Blame, BlameRequest
from gyrus_shared.messages.browsing import DEFINITION, TREE, DefinitionRequest, Definitions, Tree, TreeRequest
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.impact import IMPACT, Impact, ImpactRequest
from gyrus_shared.messages.overview import MAP, Map, MapRequest

router = APIRouter(tags=["look-ups"])


@router.get("/map", response_model=Map)
async def map_of(caller: Authenticated, request: Annotated[MapRequest, Query()]) -> Response:
    """What a repository or a folder holds, on one page, or a file's outline."""
    return await relay_fresh(MAP, caller, request)


@router.get("/tree", response_model=Tree)
async def tree(caller: Authenticated, request: Annotated[TreeRequest, Query()]) -> Response:
    """The names of the folders and files in a folder."""
    return await relay_fresh(TREE, caller, request)


@router.get("/definition", response_model=Definitions)
async def definition(caller: Authenticated, request: Annotated[DefinitionRequest, Query()]) -> Response:
    """What a name on a line refers to, in its own repository or in one of `repos`."""
    return await relay_across(DEFINITION, caller, request)


@router.get("/grep", response_model=lookups.Grepped)
async def grep(caller: Authenticated, request: Annotated[lookups.GrepRequest, Query()]) -> Response:
    """The lines that match a text or a regular expression."""
    return await relay_across(lookups.GREP, caller, request)


@router.get("/symbol/{name:path}", response_model=lookups.SymbolFacts)
async def symbol(caller: Authenticated, name: Name, options: Annotated[lookups.SymbolOptions, Query()]) -> Response:
    """A name's definitions, callers and referrers, what it calls, and the files that mention it."""
    return await relay_across(lookups.SYMBOL, caller, lookups.SymbolRequest(name=name, **vars(options)))


@router.get("/impact", response_model=Impact)
async def impact(caller: Authenticated, request: Annotated[ImpactRequest, Query()]) -> Response:
    """What a symbol, a range or a branch reaches: callers at each depth, implementations, tests and notes."""
    return await relay_across(IMPACT, caller, request)


@router.get("/body", response_model=lookups.Body)
async def body(caller: Authenticated, request: Annotated[lookups.BodyRequest, Query()]) -> Response:
    """The text of a symbol or a file. A symbol is followed to the name and file that it had at that commit."""
    return await relay_fresh(lookups.BODY, caller, request)


@router.get("/history", response_model=lookups.History)
async def history(caller: Authenticated, request: Annotated[lookups.HistoryRequest, Query()]) -> Response:
    """Every version of a symbol, newest first, through renames, moves, deletion and revival."""
    return await relay_fresh(lookups.HISTORY, caller, request)


@router.get("/blame", response_model=Blame)
async def blame(caller: Authenticated, request: Annotated[BlameRequest, Query()]) -> Response:
    """The commit that last changed each line, past moves, renames and white space, and who knows the file."""
    return await relay_fresh(BLAME, caller, request)


@router.get("/commit/{hash:path}", response_model=lookups.CommitFacts)
async def commit(
    caller: Authenticated,
    revision: Annotated[Name, Path(alias="hash", description="Or any other revision.")],
    options: Annotated[lookups.CommitOptions, Query()],
) -> Response:
    """What a commit did to files and symbols."""
    return await relay_fresh(lookups.COMMIT, caller, lookups.CommitRequest(revision=revision, **vars(options)))


@router.get("/timeline", response_model=lookups.Timeline)
async def timeline(caller: Authenticated, request: Annotated[lookups.TimelineRequest, Query()]) -> Response:
    """The commits of git's `from_commit..at`, with the symbols that each changed."""
    return await relay_fresh(lookups.TIMELINE, caller, request)


@router.get("/activity", response_model=lookups.Activity)
async def activity(caller: Authenticated, request: Annotated[lookups.InRange, Query()]) -> Response:
    """How many of a timeline's commits fall in each hour, day, week, month or year."""
    return await relay_fresh(lookups.ACTIVITY, caller, request)


@router.get("/changes", response_model=lookups.Changes)
async def changes(caller: Authenticated, request: Annotated[lookups.ChangesRequest, Query()]) -> Response:
    """The symbols that differ between `from_commit` and `at`, followed through renames and moves."""
    return await relay_fresh(lookups.CHANGES, caller, request)


@router.get("/refs", response_model=lookups.Refs)
async def refs(caller: Authenticated, request: Annotated[lookups.RefsRequest, Query()]) -> Response:
    """Branches and tags."""
    return await relay_fresh(lookups.REFS, caller, request)
