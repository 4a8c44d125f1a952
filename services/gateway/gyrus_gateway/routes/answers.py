"""Answers that `/ask` was told to keep."""

from fastapi import APIRouter

from gyrus_gateway import answers
from gyrus_gateway.access import Authenticated
from gyrus_shared.messages.answers import Kept, KeptAnswer, SharedAnswers
from gyrus_shared.messages.calls import Name

router = APIRouter(tags=["questions"])


@router.get("/answers")
def list_answers(caller: Authenticated) -> SharedAnswers:
    """The answers that you are sharing."""
    return answers.shared_by(caller)


@router.get("/answers/{answer_id}")
def read_answer(caller: Authenticated, answer_id: Name) -> KeptAnswer:
    """One of your own, or a shared one whose repositories and notes you may all read."""
    return answers.read(caller, answer_id)


@router.post("/answers/{answer_id}/share")
def share_answer(caller: Authenticated, answer_id: Name) -> Kept:
    """Shares it for 90 days from now, unless it used a private note or uncommitted work."""
    return answers.share(caller, answer_id)


@router.delete("/answers/{answer_id}")
def delete_answer(caller: Authenticated, answer_id: Name) -> Kept:
    """Its link stops working."""
    return answers.delete(caller, answer_id)
