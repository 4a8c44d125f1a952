"""Trying each provider, which only the service that holds its key can do."""

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call
from gyrus_shared.providers import ModelRole


class CheckRequest(BaseModel):
    pass


class Checked(BaseModel):
    ok: bool
    detail: str = Field(description="Which model answered, or what is wrong and what to do about it.")


class ProviderCheck(BaseModel):
    role: ModelRole
    ok: bool
    detail: str


class ProviderChecks(BaseModel):
    checks: list[ProviderCheck]


CHECK_JUDGE = Call("judge.check", CheckRequest, Checked, timeout=20)
CHECK_WRITER = Call("writer.check", CheckRequest, Checked, timeout=45)
CHECK_EMBEDDER = Call("ingest.check_embedder", CheckRequest, Checked, timeout=20)
