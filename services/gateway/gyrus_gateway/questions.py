"""Hands a question to retrieve, once it is masked and its repositories have caught up."""

import time
from collections import Counter
from collections.abc import Sequence

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch_to_any
from gyrus_gateway.freshness import dispatch_fresh, freshen, relay_fresh
from gyrus_shared.database import transaction
from gyrus_shared.errors import InvalidRequest
from gyrus_shared.index.repos import Repo, find_repo, repos_named
from gyrus_shared.index.revisions import parse_moment, resolve
from gyrus_shared.masking import TextKind, mask
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import (
    CHOOSE_REPOS,
    MAX_REPOS,
    RETRIEVE,
    RETRIEVE_ACROSS,
    Choice,
    ChoiceRequest,
    Lead,
    Question,
    RetrieveAcross,
    Retrieved,
    RetrieveRequest,
)
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.questions import MAX_QUESTION_CHARS
from gyrus_shared.queueing.queues import DEFAULT_POOL


async def relay_question(caller: Caller, question: Question) -> Retrieved | Response:
    """The same as `put_question`, but a reply that needs nothing added is not parsed."""
    if question.repos is None and masked_question(question.question) == question.question:
        return await relay_fresh(RETRIEVE, caller, _request_of(question))
    return await put_question(caller, question)


def masked_question(question: str) -> str:
    """No service or provider sees a question as it was typed: a pasted traceback or setting may hold a secret."""
    return mask(question, TextKind.TYPED)[:MAX_QUESTION_CHARS]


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
    repos = await run_in_threadpool(_repos, caller, question)
    choice = Choice(repos=[repo.name for repo in repos], warnings=[], metrics={})
    pools = [pool for pool, _ in Counter(repo.pool for repo in repos).most_common()] or [DEFAULT_POOL]
    if len(repos) > MAX_REPOS:
        choice = await dispatch_to_any(CHOOSE_REPOS, caller, ChoiceRequest(question=question.question), pools)
    stale = await freshen(caller, [repo for repo in repos if repo.name in choice.repos])
    reply = await dispatch_to_any(RETRIEVE_ACROSS, caller, RetrieveAcross(request=request, choice=choice), pools)
    reply.warnings += stale
    reply.metrics["total_secs"] = round(time.perf_counter() - started, 4)
    return reply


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
