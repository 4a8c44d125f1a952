"""What the memory derives from notes: the entity graph, and the specialists, which are clusters of notes by topic."""

from typing import Annotated

from fastapi import APIRouter, Query

from gyrus_gateway.access import Authenticated
from gyrus_gateway.dispatch import dispatch
from gyrus_shared.messages import associations
from gyrus_shared.messages.notes import Id, Page

router = APIRouter(tags=["memories"])


@router.get("/graph")
async def graph(caller: Authenticated, request: Annotated[associations.GraphRequest, Query()]) -> associations.Graph:
    """The entities that a scope's notes name most, and the relations between them."""
    return await dispatch(associations.GRAPH, caller, request)


@router.get("/graph/entity")
async def entity(
    caller: Authenticated, request: Annotated[associations.EntityRequest, Query()]
) -> associations.EntityFacts:
    """The notes that name an entity, and the relations that they state of it."""
    return await dispatch(associations.ENTITY, caller, request)


@router.get("/specialists")
async def specialists(
    caller: Authenticated, request: Annotated[associations.SpecialistsRequest, Query()]
) -> associations.SpecialistPage:
    """The specialists, with their topics and states."""
    return await dispatch(associations.SPECIALISTS, caller, request)


@router.get("/specialists/{specialist_id}")
async def specialist(
    caller: Authenticated, specialist_id: Id, page: Annotated[Page, Query()]
) -> associations.SpecialistFacts:
    """A specialist and its notes."""
    return await dispatch(
        associations.SPECIALIST, caller, associations.SpecialistRequest(id=specialist_id, **vars(page))
    )
