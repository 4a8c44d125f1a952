"""What models have cost, and which providers see what."""

from typing import Self

from pydantic import BaseModel, Field

from gyrus_shared.providers import ModelRole


class Spend(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float = Field(0, description="In US dollars.")

    def __add__(self, other: Self) -> "Spend":
        return Spend(**{name: getattr(self, name) + getattr(other, name) for name in Spend.model_fields})


class UsageRow(Spend):
    key_id: int | None = Field(description="Null for background work.")
    key_label: str | None
    role: ModelRole
    model: str


class Budget(BaseModel):
    spent: float
    cap: float | None


class Usage(BaseModel):
    month: str
    tenant: Budget
    key: Budget = Field(description="Of the key that asks.")
    key_id: int | None
    rows: list[UsageRow]
