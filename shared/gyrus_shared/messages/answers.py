"""Answers that were kept, and perhaps shared."""

from datetime import datetime

from pydantic import BaseModel, Field

from gyrus_shared.messages.writer import Answered


class Kept(BaseModel):
    id: str
    question: str
    member: str = Field(description="Who asked.")
    shared: bool
    created_at: datetime
    expires_at: datetime


class KeptAnswer(Kept):
    reply: Answered


class SharedAnswers(BaseModel):
    answers: list[Kept] = Field(description="Those that the key's member has shared, newest first.")
    total: int
