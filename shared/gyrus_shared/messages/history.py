"""History as evidence."""

from pydantic import BaseModel, Field


class RelatedCommit(BaseModel):
    repo: str = ""
    commit: str
    message: str = Field(description="Clipped to fit the budget; /api/commit has all of it.")
    author: str
    date: str
    how: str
    file: str | None = Field(None, description="With `symbol` and `diff`, the change that bears most on the question.")
    symbol: str | None = None
    diff: str | None = None
