"""The reply to a recall: notes, with what the graph and the specialists added to the search."""

from pydantic import BaseModel, Field

from gyrus_shared.messages.associations import Finding, Step
from gyrus_shared.messages.calls import Call
from gyrus_shared.messages.memory import Memory, RecallRequest, Summary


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
