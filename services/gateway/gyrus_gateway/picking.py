"""Where there is a writer and no judge, the writer chooses from an outline before it answers."""

from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.questions import put_question
from gyrus_shared.errors import GyrusError
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import OUTLINE_LEADS, Question, Retrieved
from gyrus_shared.messages.usage import added
from gyrus_shared.messages.writer import PICK, Picked, PickRequest
from gyrus_shared.providers import provider


async def evidence_for_writer(caller: Caller, question: Question) -> Retrieved:
    """Whatever becomes of the picking, the local ranking is there to fall back on."""
    if not provider("writer") or provider("judge") or question.profile or caller.local_only:
        return await put_question(caller, question)
    local = await put_question(
        caller, question.model_copy(update={"max_leads": max(OUTLINE_LEADS, question.max_leads)})
    )
    reply, picked = local, Picked()
    try:
        if local.leads and local.fit == "good":
            picked = await dispatch(PICK, caller, PickRequest.of(local))
        if picked.leads:
            reply = await put_question(caller, question, picked.leads)
            reply.metrics = added(reply.metrics, local.metrics)
    except GyrusError as error:
        picked.problem = str(error)
    if picked.problem:
        reply.warnings.append(
            f"The writer could not choose the evidence, so the local ranking stands. {picked.problem}"
        )
    reply.leads = reply.leads[: question.max_leads]
    reply.metrics = added(reply.metrics, picked.metrics)
    return reply
