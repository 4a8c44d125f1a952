"""One reply to another service's own instructions, within its cap and the month's."""

import asyncio

from prometheus_client import Counter

from gyrus_shared.errors import Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.writer import (
    LONGEST_COMPLETION_SECONDS,
    Completed,
    CompleteRequest,
    Outcome,
    context_of,
    longest_answer,
)
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection, holding
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.local_only import withheld_repos
from gyrus_shared.providers.receipts import UPDATE_SECONDS, Receipt
from gyrus_shared.slots import Slots
from gyrus_writer.completion import Completion
from gyrus_writer.endings import EMPTY, ENDINGS, log_failure
from gyrus_writer.prompt import Prompt, service_prompt
from gyrus_writer.spending import record_spend

COMPLETIONS = Counter("gyrus_writer_completions", "Other services' calls to the writer", ["outcome"])

SLOTS = Slots(32, per_tenant=16)  # the other threads are kept for questions

Failure = tuple[Reason, str]


def complete(
    provider: Provider, caller: Caller, request: CompleteRequest, seconds: int = LONGEST_COMPLETION_SECONDS
) -> Completed:
    receipt = Receipt(caller.tenant_id, request.nonce)
    if not receipt.start():
        raise Unavailable("A writer stopped while this call was under way, and it may have been paid for.")
    longest = longest_answer(context_of(provider))
    prompt, max_tokens = service_prompt(request), min(request.max_tokens or longest, longest)
    completion = Completion(provider, caller.tenant_id, lambda _: None)
    most = provider.cost(prompt.tokens, max_tokens)
    with SLOTS.if_free(caller.tenant_id) as has_slot, holding(caller, most, seconds) as left:
        try:
            failed = (
                _objection(provider, caller, request, prompt.tokens, max_tokens, left)
                or (None if has_slot else (Reason.BUSY, "The writer is busy with other background work."))
                or asyncio.run(_run(completion, prompt, max_tokens, request.max_cost, receipt, seconds))
            )
        finally:
            record_spend(caller, completion)
            receipt.update(completion.spend, is_recorded=True)
    failure, problem = failed or (None, None)
    COMPLETIONS.labels(failure or "complete").inc()
    return Completed(
        text=completion.text.strip(), failure=failure, problem=problem, model=provider.model, spend=completion.spend
    )


def _objection(
    provider: Provider, caller: Caller, request: CompleteRequest, read: int, written: int, left: float
) -> Failure | None:
    """Why nothing may be sent."""
    most = provider.cost(read, written)
    if withheld := withheld_repos(caller, request.repos):
        return Reason.LOCAL_ONLY, f"{min(withheld)} is local-only, so nothing was sent to the writer."
    if read + written > context_of(provider):
        return Reason.TOO_LARGE, "The text is too long for the model's context (GYRUS_WRITER_CONTEXT)."
    if objection := cap_objection(provider, left, most):
        return objection
    if most > request.max_cost:
        return Reason.CALL_CAP, f"The call could cost ${most:.4f}, which is more than it may spend."
    return None


async def _keep_receipt(completion: Completion, receipt: Receipt) -> None:
    while True:
        await asyncio.to_thread(receipt.update, completion.spend)
        await asyncio.sleep(UPDATE_SECONDS)


async def _run(
    completion: Completion, prompt: Prompt, max_tokens: int, max_cost: float, receipt: Receipt, seconds: int
) -> Failure | None:
    keeping = asyncio.create_task(_keep_receipt(completion, receipt))
    try:
        async with asyncio.timeout(seconds):
            outcome = await completion.run(prompt, max_tokens, max_cost)
    except TimeoutError:
        return Reason.CUT_OFF, f"The model was still writing after {seconds} s."
    except ModelUnavailable as error:
        if error.kind is ErrorKind.TOO_LARGE:
            return Reason.TOO_LARGE, str(error)
        log_failure(error)
        # Silence and an odd ending are not worth a retry while someone waits, but they are in the background.
        was_accepted = completion.spend.input_tokens > 0
        return Reason.UNAVAILABLE if error.transient or was_accepted else Reason.REJECTED, str(error)
    finally:
        keeping.cancel()
    if outcome is not Outcome.COMPLETE:
        return Reason(outcome), ENDINGS[outcome]
    return None if completion.text.strip() else (Reason.UNAVAILABLE, EMPTY)
