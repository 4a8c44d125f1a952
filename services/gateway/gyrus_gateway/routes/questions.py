"""Asking a question."""

from fastapi import APIRouter, Response

from gyrus_gateway.access import Authenticated
from gyrus_gateway.freshness import relay_fresh
from gyrus_gateway.questions import masked_question, relay_question
from gyrus_shared.messages.retrieve import READ, Question, Read, ReadRequest, Retrieved

router = APIRouter(tags=["questions"])


@router.post("/retrieve", response_model=Retrieved)
async def retrieve(caller: Authenticated, question: Question) -> Retrieved | Response:
    """The source that answers a question at a commit, within `max_chars`."""
    return await relay_question(caller, question)


@router.post("/read", response_model=Read)
async def read(caller: Authenticated, request: ReadRequest) -> Response:
    """The source of several symbols, such as those chosen from a question's leads."""
    question = request.question and masked_question(request.question)
    return await relay_fresh(READ, caller, request.model_copy(update={"question": question}))
