"""A recall, and its reply: notes, with what the graph and the specialists added to the search."""

from pydantic import BaseModel, Field

from gyrus_shared.messages.associations import Finding, Step
from gyrus_shared.messages.calls import Call, Name
from gyrus_shared.messages.notes import Memory, QueryText, Revision, ScopeName, Summary, new_id


class RecallQuery(BaseModel):
    query: QueryText
    limit: int = Field(10, ge=1, le=200)
    offset: int = Field(0, ge=0, le=1000, description="How many of the best to skip.")
    scope: ScopeName | None = None
    repo: Name | None = Field(None, description="Leave out the notes of other repositories.")
    at: Revision = None
    reinforce: bool = Field(True, description="False only looks: nothing is strengthened or thawed.")


class RecallRequest(RecallQuery):
    call: str = Field(default_factory=new_id)


class RecalledMemory(Memory):
    """`tier` and `strength` are as the recall found them."""

    score: float
    how: str
    path: list[Step] = Field(description="The relations that led from the query to it, if the graph found it.")
    thawed: bool


class Recalled(BaseModel):
    memories: list[RecalledMemory]
    summaries: list[Summary] = Field([], description="Of the months that the query names.")
    blackboard: list[Finding] = Field([], description="What the specialists that woke have found.")
    warnings: list[str] = []


RECALL = Call("memory.recall", RecallRequest, Recalled)
