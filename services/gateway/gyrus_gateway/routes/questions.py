"""Asking a question."""

from fastapi import APIRouter, Response

from gyrus_gateway.access import Authenticated
from gyrus_gateway.fanout import relay_question
from gyrus_shared.messages.retrieve import Question, Retrieved

router = APIRouter(tags=["questions"])


@router.post("/retrieve", response_model=Retrieved)
async def retrieve(caller: Authenticated, question: Question) -> Retrieved | Response:
    """The source that answers a question at a commit, within `max_chars`."""
    return await relay_question(caller, question)
