"""Puts one question to several repositories, each in its own pool, and makes one reply of theirs."""

import contextvars
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor

from gyrus_retrieve.across.interleaving import interleaved
from gyrus_shared.database import transaction
from gyrus_shared.errors import Busy, GyrusError
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import RETRIEVE, RetrieveAcross, Retrieved, RetrieveRequest, profile_or_default
from gyrus_shared.messages.usage import with_totals
from gyrus_shared.providers import provider
from gyrus_shared.queueing.calling import call
from gyrus_shared.slots import Slots
from gyrus_shared.tables.index import repos

Outcomes = dict[str, Retrieved | GyrusError]  # by repository

AT_ONCE = 4  # calls in flight for one question, so that it leaves a worker's other threads to other people
SLOTS = Slots(32, per_tenant=24)  # for questions that wait for their repositories' replies


def retrieve_across(caller: Caller, across: RetrieveAcross) -> Retrieved:
    request, names, choice = across.request, across.choice.repos, across.choice
    with transaction(caller, read_only=True) as db:
        chosen = list_repos(db, repos.c.name.in_(names))
    judgeable = _judgeable(caller, request, chosen)
    # A first index may take long, and the others should not wait for it.
    unindexed = [repo.name for repo in chosen if repo.tip is None] if any(repo.tip for repo in chosen) else []
    names = [name for name in names if name not in unindexed]
    with SLOTS.if_free(caller.tenant_id) as has_slot:
        if not has_slot:
            raise Busy("Too many questions to several repositories are being answered. Try again shortly.")
        if len(judgeable) <= AT_ONCE:
            outcomes, caveats = _ask_each(caller, _for_each(request, names, len(judgeable))), list[str]()
        else:
            outcomes, caveats = _judge_the_best(caller, request, names, judgeable)
    errors = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, GyrusError)}
    if names and len(errors) == len(names):
        raise errors[names[0]]
    reply = interleaved(request, [outcome for outcome in outcomes.values() if isinstance(outcome, Retrieved)])
    unready = (f"{name} was left out. It has no indexed commit yet." for name in unindexed)
    left_out = (f"{name} was left out. {error}" for name, error in errors.items())
    reply.warnings = [*choice.warnings, *reply.warnings, *caveats, *unready, *left_out]
    if choice.metrics:
        spent = {name: amount + reply.metrics.get(name, 0) for name, amount in choice.metrics.items()}
        reply.metrics = with_totals(reply.metrics | spent)
    return reply


def _judgeable(caller: Caller, request: RetrieveRequest, chosen: list[Repo]) -> list[str]:
    if not provider("judge") or profile_or_default(request.profile) == "local" or caller.local_only:
        return []
    return [repo.name for repo in chosen if repo.tip and not repo.scope.local_only]


def _ask_each(caller: Caller, requests: Mapping[str, RetrieveRequest]) -> Outcomes:
    def ask(request: RetrieveRequest) -> Retrieved | GyrusError:
        try:
            return call(RETRIEVE, caller, request)
        except GyrusError as error:
            return error

    with ThreadPoolExecutor(AT_ONCE) as threads:
        # The context carries the request's id.
        asked = {name: threads.submit(contextvars.copy_context().run, ask, each) for name, each in requests.items()}
    return {name: reply.result() for name, reply in asked.items()}


def _for_each(request: RetrieveRequest, names: Iterable[str], judged_repos: int) -> dict[str, RetrieveRequest]:
    """A profile's tokens are for the whole question, and an overlay is only of the repository that `repo` names."""
    shared = request.model_copy(update={"judged_repos": max(1, judged_repos)})
    return {
        name: shared.model_copy(update={"repo": name, "at": request.at if request.repo in (None, name) else None})
        for name in names
    }


def _judge_the_best(
    caller: Caller, request: RetrieveRequest, names: list[str], judgeable: list[str]
) -> tuple[Outcomes, list[str]]:
    """Spread over many repositories, the tokens would buy too little of each, so the local ranking chooses a few."""
    unjudged = _for_each(request.model_copy(update={"profile": "local"}), judgeable, 1)
    outcomes = _ask_each(caller, _for_each(request, names, 1) | unjudged)
    replies = {name: reply for name in judgeable if isinstance(reply := outcomes[name], Retrieved)}
    scores = {name: reply.evidence[0].score for name, reply in replies.items() if reply.evidence}
    best = sorted(scores, key=lambda name: -scores[name])[:AT_ONCE]
    again = _ask_each(caller, _for_each(request, best, len(best)))
    judged = {name: reply for name, reply in again.items() if isinstance(reply, Retrieved)}
    rest = ", ".join(name for name in scores if name not in judged)
    caveat = f"Only the best matches went to the judge, so the local ranking stands in {rest}."
    return outcomes | judged, [caveat] if rest else []
