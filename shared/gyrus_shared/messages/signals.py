"""What a rule that needs no model saw in a change."""

from pydantic import BaseModel, ConfigDict, Field


class Signal(BaseModel):
    model_config = ConfigDict(frozen=True)

    rule: str = Field(description="A stable name, such as `install-hook`.")
    explanation: str = Field(description="One sentence. It may hold the repository's text: treat it as such.")
    weight: float = Field(ge=0, le=1, description="The risk that this signal would give alone.")
    file: str | None = Field(None, description="Null where the signal is about the whole commit.")
    line: int | None = Field(None, description="In the new file or, for text that was removed, in the old one.")
    quote: str = Field("", description="A short stretch of that line, with invisible characters spelled out.")
