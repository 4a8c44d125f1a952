"""What models have cost, and which providers see what."""

import math
from typing import Self

from pydantic import BaseModel, Field

from gyrus_shared.providers import ROLES, ModelRole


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
    member: str | None
    role: ModelRole
    model: str


class QuestionCount(BaseModel):
    member: str
    questions: int


class Budget(BaseModel):
    spent: float
    cap: float | None

    @property
    def left(self) -> float:
        return math.inf if self.cap is None else max(0.0, self.cap - self.spent)


class Usage(BaseModel):
    month: str
    tenant: Budget
    key: Budget = Field(description="Of the key that asks.")
    key_id: int | None
    rows: list[UsageRow]
    questions: list[QuestionCount] = Field(description="Answered ones, for as far back as the audit log goes.")


class ProviderStatus(BaseModel):
    role: ModelRole
    name: str
    model: str
    host: str
    on_this_machine: bool = Field(description="Whether the host is the server's own loopback address.")
    receives: str = Field(description="Secrets are masked, and local-only repositories are left out.")
    input_price: float | None = Field(description="US dollars per million tokens; null if unknown.")
    output_price: float | None


class Providers(BaseModel):
    providers: list[ProviderStatus]


def with_totals(metrics: dict[str, float]) -> dict[str, float]:
    """Adds `calls`, `tokens` and `cost`, each the sum of the roles' own, such as `judge_calls` and `writer_calls`."""
    names = ("calls", "tokens", "cost")
    return metrics | {name: round(sum(metrics.get(f"{role}_{name}", 0) for role in ROLES), 8) for name in names}


def added(first: dict[str, float], second: dict[str, float]) -> dict[str, float]:
    """The metrics of two steps, one after the other."""
    return with_totals({name: round(first.get(name, 0) + second.get(name, 0), 8) for name in first | second})
