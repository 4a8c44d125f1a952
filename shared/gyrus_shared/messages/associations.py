"""What the memory derives from notes: the entity graph, and the specialists."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, Name
from gyrus_shared.messages.notes import Id, Page, ScopeName, Tier, Visibility

Kind = Literal[
    "symbol", "file", "person", "organisation", "technology", "component", "ticket", "place", "name", "concept"
]
Relation = Literal["uses", "works_on", "depends_on", "owns", "calls", "part_of", "replaces", "related_to"]
State = Literal["deep_sleep", "light_sleep", "active"]


class Step(BaseModel):
    """A relation, in the direction in which a note states it."""

    subject: str
    relation: Relation
    object: str
    note: str = Field(description="The id of the note that states it.")


class Finding(BaseModel):
    """What a specialist put on the blackboard."""

    specialist: str
    name: str
    note: str
    vote: float = Field(description="From 0 to 1.")
    prompted_by: str | None = Field(None, description="The name of the specialist whose finding led to this one.")


class GraphRequest(BaseModel):
    scope: ScopeName | None = None
    repo: Name | None = Field(None, description="Leave out the notes of other repositories.")
    around: Name | None = Field(None, description="Draw only the notes that name this entity.")
    limit: int = Field(60, ge=1, le=300, description="Of entities.")


class Entity(BaseModel):
    id: str
    name: str
    kind: Kind
    notes: int


class Edge(BaseModel):
    subject: str = Field(description="An entity's id.")
    relation: Relation = Field(description="`related_to` has no direction: the two are only named together.")
    object: str
    notes: list[str] = Field(description="The latest few that state it.")


class Graph(BaseModel):
    entities: list[Entity] = Field(description="The most often named first.")
    edges: list[Edge]
    total: int = Field(description="Of entities, before `limit`.")
    warnings: list[str] = []


class EntityRequest(Page):
    name: Name = Field(description="An entity's name or id.")
    scope: ScopeName | None = None


class BriefNote(BaseModel):
    id: str
    text: str
    author: str
    created_at: datetime
    tier: Tier
    stale: bool


class EntityFacts(BaseModel):
    entity: Entity
    memories: list[BriefNote] = Field(description="Newest first.")
    relations: list[Step] = Field(description="Those of its relations that these notes state.")


class SpecialistsRequest(Page):
    scope: ScopeName | None = Field(None, description="Default: every scope.")


class Specialist(BaseModel):
    id: str
    name: str = Field(description="Empty from the loss of one of its notes until the next full consolidation.")
    state: State
    triggers: list[str]
    notes: int
    scope: str
    visibility: Visibility
    repo: str | None
    wakes: int
    spawned_at: datetime
    woken_at: datetime | None
    pruned_after: datetime = Field(description="Unless it wakes before then.")


class SpecialistPage(BaseModel):
    specialists: list[Specialist] = Field(description="The latest to wake or spawn first.")
    total: int


class SpecialistRequest(Page):
    id: Id


class SpecialistFacts(Specialist):
    memories: list[BriefNote] = Field(description="Newest first.")


GRAPH = Call("memory.graph", GraphRequest, Graph)
ENTITY = Call("memory.entity", EntityRequest, EntityFacts)
SPECIALISTS = Call("memory.specialists", SpecialistsRequest, SpecialistPage)
SPECIALIST = Call("memory.specialist", SpecialistRequest, SpecialistFacts)
