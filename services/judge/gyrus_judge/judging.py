"""From questions to answers: the judge's whole pipeline."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import structlog

from gyrus_judge import cache, metrics
from gyrus_judge.budget import open_budget
from gyrus_judge.connection import ProviderConnection
from gyrus_judge.packing import CONTROL, Item, itemize, pack
from gyrus_judge.sending import RETRIES, Sender
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.judge import Answer, Judged, JudgeRequest, Priority
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.providers.local_only import withheld_repos
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.queueing import queues
from gyrus_shared.slots import Slots

log = structlog.get_logger()

PRUNE_SECONDS = 600
REPORT_SLOTS = Slots(32, per_tenant=8)  # the other threads are kept for questions
_pruner = ThreadPoolExecutor(1, "judge-pruning")


def judge(link: ProviderConnection | None, caller: Caller, request: JudgeRequest) -> Judged:
    slot = REPORT_SLOTS.if_free(caller.tenant_id) if request.priority is Priority.REPORT else nullcontext(True)
    with slot as has_slot:
        if link is None:
            judged = _refused(request, Reason.OFF)
        elif withheld_repos(caller, request.repos):
            judged = _refused(request, Reason.LOCAL_ONLY)
        else:
            judged = _answer(link, caller, request) if has_slot else _refused(request, Reason.BUSY)
    metrics.count(judged, request.priority)
    return judged


def _answer(link: ProviderConnection, caller: Caller, request: JudgeRequest) -> Judged:
    named = itemize(request.state, request.questions)
    with transaction(caller, read_only=True) as db:
        known = cache.find(db, link.endpoint, named.values())
    items = {*named.values()}.difference(known.blocked)

    with open_budget(caller, link.provider, request.max_cost, _most_tokens(request, items)) as budget:
        sender = Sender(link, caller.tenant_id, request, budget)
        model, cached = _current_answers(link, sender, known)
        sender.send(items - cached.keys())
        if cached and sender.model not in (None, model):  # the alias has moved, and two models' numbers do not compare
            sender.send(cached)
            cached = {}
    _remember(link, caller, sender.learnt)

    answers, reasons = {**cached, **sender.answers}, dict.fromkeys(known.blocked, Reason.BLOCKED) | sender.reasons
    return Judged(
        answers={name: answers[item] for name, item in named.items() if item in answers},
        unjudged={name: reasons[item] for name, item in named.items() if item not in answers},
        model=sender.model or model,
        spend=budget.spend,
        cache_hits=sum(item in cached for item in named.values()),
    )


def _refused(request: JudgeRequest, reason: Reason) -> Judged:
    return Judged(unjudged=dict.fromkeys(request.questions, reason))


def _most_tokens(request: JudgeRequest, items: Collection[Item]) -> int:
    """What the call could be billed for, if every attempt were."""
    return RETRIES.attempts * sum(batch.tokens for batch in pack([CONTROL, *items], estimate_tokens(request.state)))


def _current_answers(
    link: ProviderConnection, sender: Sender, known: cache.Known
) -> tuple[str | None, Mapping[Item, Answer]]:
    """The model that would answer now, and its cached answers. One tiny request finds it out if need be."""
    if not known.answers:
        return None, {}
    if not (model := link.answering_model()):
        sender.send([CONTROL])
        model = sender.model
    return model, known.answers.get(model or "", {})


def _remember(link: ProviderConnection, caller: Caller, learnt: cache.Known) -> None:
    if not learnt.answers and not learnt.blocked:
        return
    with suppress(Unavailable), transaction(caller) as db:  # the answers are paid for, cached or not
        cache.store(db, link.endpoint, learnt)
    if queues.redis().set(f"gyrus:judge:pruned:{caller.tenant_id}", 1, nx=True, ex=PRUNE_SECONDS):
        _pruner.submit(_prune, caller.tenant_id)


def _prune(tenant_id: int) -> None:
    try:
        with transaction(tenant_id) as db:
            cache.prune(db)
    except Exception:
        log.exception("pruning the cache failed")
