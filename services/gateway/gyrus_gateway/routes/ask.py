"""A written answer to a question."""

from fastapi import APIRouter

from gyrus_gateway.access import Authenticated
from gyrus_gateway.fanout import put_question
from gyrus_shared.messages.writer import Answered, AskRequest, Outcome

router = APIRouter(tags=["questions"])


@router.post("/ask")
async def ask(caller: Authenticated, request: AskRequest) -> Answered:
    """The evidence. `answer` is null, since no writer is configured."""
    return Answered(**dict(await put_question(caller, request)), outcome=Outcome.SKIPPED)
