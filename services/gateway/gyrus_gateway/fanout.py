"""Puts one question to several repositories, each in its own worker pool."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.freshness import dispatch_fresh, freshen, relay_fresh
from gyrus_gateway.interleaving import interleaved
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, InvalidRequest, Unavailable
from gyrus_shared.index.repos import Repo, find_repo, repos_named
from gyrus_shared.index.revisions import parse_moment, resolve
from gyrus_shared.masking import Kind, mask
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import (
    CHOOSE_REPOS,
    MAX_REPOS,
    RETRIEVE,
    Choice,
    ChoiceRequest,
    Lead,
    Question,
    Retrieved,
    RetrieveRequest,
    profile_or_default,
)
from gyrus_shared.messages.usage import with_totals
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.providers import provider
from gyrus_shared.questions import MAX_QUESTION_CHARS

Outcomes = dict[str, Retrieved | GyrusError]  # by repository

AT_ONCE = 4  # calls in flight for one question, so that it leaves a worker's other threads to other people


async def relay_question(caller: Caller, question: Question) -> Retrieved | Response:
    """The same as `put_question`, but a reply that needs nothing added is not parsed."""
    if question.repos is None and masked_question(question.question) == question.question:
        return await relay_fresh(RETRIEVE, caller, _request_of(question))
    return await put_question(caller, question)


def masked_question(question: str) -> str:
    """No service or provider sees a question as it was typed: a pasted traceback or setting may hold a secret."""
    return mask(question, Kind.TYPED)[:MAX_QUESTION_CHARS]


async def put_question(caller: Caller, question: Question, picked: Sequence[Lead] = ()) -> Retrieved:
    masked = masked_question(question.question)
    reply = await _put(caller, question.model_copy(update={"question": masked}), picked)
    if masked != question.question:
        reply.warnings.append("Something in the question looks like a secret, and was masked.")
    return reply


def _request_of(question: Question) -> RetrieveRequest:
    return RetrieveRequest(**question.model_dump(exclude={"repos"}))


async def _put(caller: Caller, question: Question, picked: Sequence[Lead]) -> Retrieved:
    request = _request_of(question).model_copy(update={"picked": list(picked)})
    if question.repos is None:
        return await dispatch_fresh(RETRIEVE, caller, request)
    started = time.perf_counter()
    repos, choice = await run_in_threadpool(_repos, caller, question), Choice(repos=[], warnings=[], metrics={})
    if len(repos) > MAX_REPOS:
        choice = await _choose(caller, question.question, repos)
        repos = [repo for name in choice.repos for repo in repos if repo.name == name]
    stale = await freshen(caller, repos)
    names = [repo.name for repo in repos]
    wants_judge = provider("judge") and profile_or_default(request.profile) != "local"
    judgeable = [repo.name for repo in repos if wants_judge and not (repo.scope.local_only or caller.local_only)]
    if len(judgeable) <= AT_ONCE:
        outcomes, caveats = await _ask_each(caller, _shared(request, names, len(judgeable))), list[str]()
    else:
        outcomes, caveats = await _judge_the_best(caller, request, names, judgeable)
    errors = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, GyrusError)}
    if names and len(errors) == len(names):
        raise errors[names[0]]
    reply = interleaved(request, [outcome for outcome in outcomes.values() if isinstance(outcome, Retrieved)])
    left_out = (f"{name} was left out. {error}" for name, error in errors.items())
    reply.warnings = [*choice.warnings, *reply.warnings, *stale, *caveats, *left_out]
    if choice.metrics:
        spent = {name: amount + reply.metrics.get(name, 0) for name, amount in choice.metrics.items()}
        reply.metrics = with_totals(reply.metrics | spent)
    reply.metrics["total_secs"] = round(time.perf_counter() - started, 4)
    return reply


async def _choose(caller: Caller, question: str, repos: list[Repo]) -> Choice:
    """Any pool can choose among all the repositories, so one that is down is passed over."""
    *pools, last = [pool for pool, _ in Counter(repo.pool for repo in repos).most_common()]
    request = ChoiceRequest(question=question)
    for pool in pools:
        with suppress(Unavailable):
            return await dispatch(CHOOSE_REPOS, caller, request, pool)
    return await dispatch(CHOOSE_REPOS, caller, request, last)


async def _ask_each(caller: Caller, requests: Mapping[str, RetrieveRequest]) -> Outcomes:
    turns = asyncio.Semaphore(AT_ONCE)

    async def ask(request: RetrieveRequest) -> Retrieved | GyrusError:
        try:
            async with turns:
                return await dispatch(RETRIEVE, caller, request)
        except GyrusError as error:
            return error

    return dict(zip(requests, await asyncio.gather(*map(ask, requests.values())), strict=True))


def _shared(request: RetrieveRequest, names: Iterable[str], judged_repos: int) -> dict[str, RetrieveRequest]:
    """A profile's tokens are for the whole question, and an overlay is only of the repository that `repo` names."""
    shared = request.model_copy(update={"judged_repos": max(1, judged_repos)})
    return {
        name: shared.model_copy(update={"repo": name, "at": request.at if request.repo in (None, name) else None})
        for name in names
    }


async def _judge_the_best(
    caller: Caller, request: RetrieveRequest, names: list[str], judgeable: list[str]
) -> tuple[Outcomes, list[str]]:
    """Spread over many repositories, the tokens would buy too little of each, so the local ranking chooses a few."""
    unjudged = _shared(request.model_copy(update={"profile": "local"}), judgeable, 1)
    outcomes = await _ask_each(caller, _shared(request, names, 1) | unjudged)
    replies = {name: reply for name in judgeable if isinstance(reply := outcomes[name], Retrieved)}
    scores = {name: reply.evidence[0].score for name, reply in replies.items() if reply.evidence}
    best = sorted(scores, key=lambda name: -scores[name])[:AT_ONCE]
    again = await _ask_each(caller, _shared(request, best, len(best)))
    judged = {name: reply for name, reply in again.items() if isinstance(reply, Retrieved)}
    rest = ", ".join(name for name in scores if name not in judged)
    caveat = f"Only the best matches went to the judge, so the local ranking stands in {rest}."
    return outcomes | judged, [caveat] if rest else []


def _repos(caller: Caller, question: Question) -> list[Repo]:
    """All that the question means."""
    if question.repo is not None and not is_overlay(question.at):
        raise InvalidRequest("Give `repo` or `repos`, not both.")
    for field, revision in (("at", None if question.repo else question.at), ("from_commit", question.from_commit)):
        if revision is not None and parse_moment(revision) is None:
            raise InvalidRequest(f"With several repositories, `{field}` must be a date, such as 2024-05-31.")
    with transaction(caller, read_only=True) as db:
        if question.repo:
            resolve(db, find_repo(db, question.repo), question.at)  # an unknown overlay is an error, not a warning
        return repos_named(db, question.repos if isinstance(question.repos, list) else ["*"])
