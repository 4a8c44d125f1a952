"""Puts one question to several repositories, each in its own worker pool, and interleaves their replies."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from itertools import chain, zip_longest
from typing import TypeVar

from fastapi.concurrency import run_in_threadpool

from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.freshness import dispatch_fresh, freshen
from gyrus_shared.database import transaction
from gyrus_shared.errors import GyrusError, InvalidRequest
from gyrus_shared.index.repos import Repo, find_repo, list_repos
from gyrus_shared.index.revisions import parse_moment
from gyrus_shared.index.vocabulary import likeliest
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.retrieve import (
    HISTORY_SHARE,
    LIKELIEST_REPOS,
    MAX_COMMITS,
    MAX_LEADS,
    MAX_NOTES,
    MAX_REPOS,
    NO_ROOM,
    NOTHING_FITS,
    ONLY_HISTORY,
    RETRIEVE,
    CodeNote,
    Excerpt,
    Lead,
    Question,
    RelatedCommit,
    Retrieved,
    RetrieveRequest,
    profile_or_default,
    text_size,
    why_empty,
)
from gyrus_shared.providers import provider

T = TypeVar("T")
Aside = TypeVar("Aside", CodeNote, RelatedCommit)
Outcomes = dict[str, Retrieved | GyrusError]  # by repository

AT_ONCE = 4  # calls in flight for one question, so that it leaves a worker's other threads to other people


async def put_question(caller: Caller, question: Question) -> Retrieved:
    request = RetrieveRequest(**question.model_dump(exclude={"repos"}))
    if question.repos is None:
        return await dispatch_fresh(RETRIEVE, caller, request)
    started = time.perf_counter()
    repos, narrowed = await run_in_threadpool(_repos, caller, question)
    stale = await freshen(caller, repos)
    names = [repo.name for repo in repos]
    wants_judge = provider("judge") and profile_or_default(request.profile) != "local"
    judgeable = [repo.name for repo in repos if wants_judge and not repo.scope.local_only]
    if len(judgeable) <= AT_ONCE:
        outcomes, caveats = await _ask_each(caller, _shared(request, names, len(judgeable))), list[str]()
    else:
        outcomes, caveats = await _judge_the_best(caller, request, names, judgeable)
    errors = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, GyrusError)}
    if names and len(errors) == len(names):
        raise errors[names[0]]
    reply = _interleaved(request, [outcome for outcome in outcomes.values() if isinstance(outcome, Retrieved)])
    left_out = (f"{name} was left out. {error}" for name, error in errors.items())
    reply.warnings = [*narrowed, *reply.warnings, *stale, *caveats, *left_out]
    reply.metrics["total_secs"] = round(time.perf_counter() - started, 4)
    return reply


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
    """A profile's tokens are for the whole question."""
    return {name: request.model_copy(update={"repo": name, "judged_repos": max(1, judged_repos)}) for name in names}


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


def _repos(caller: Caller, question: Question) -> tuple[list[Repo], list[str]]:
    """Those to ask, and a warning if they are fewer than were meant."""
    if question.repo is not None:
        raise InvalidRequest("Give `repo` or `repos`, not both.")
    for field, revision in (("at", question.at), ("from_commit", question.from_commit)):
        if revision is not None and parse_moment(revision) is None:
            raise InvalidRequest(f"With several repositories, `{field}` must be a date, such as 2024-05-31.")
    with transaction(caller, read_only=True) as db:
        if isinstance(question.repos, list) and question.repos != ["*"]:
            return [find_repo(db, name) for name in sorted(set(question.repos))], []
        seen = list_repos(db) or [find_repo(db, None)]
        if len(seen) <= MAX_REPOS:
            return seen, []
        chosen = likeliest(db, question.question, seen, LIKELIEST_REPOS)
    names = ", ".join(repo.name for repo in chosen) or "none"
    return chosen, [f"Of {len(seen):,} repositories, only those whose words fit the question best were asked: {names}."]


def _interleaved(request: RetrieveRequest, replies: list[Retrieved]) -> Retrieved:
    replies = sorted(replies, key=lambda reply: -reply.evidence[0].score if reply.evidence else 0)
    evidence, left_over = _best_excerpts(replies, request.max_chars)
    quoted = {excerpt.repo for excerpt in evidence}
    relevant = [reply for reply in replies if not reply.evidence or reply.evidence[0].repo in quoted] or replies
    leads = [*left_over, *_in_turns(reply.leads for reply in relevant)][:MAX_LEADS]

    room = int(HISTORY_SHARE * request.max_chars)
    shown = {(excerpt.repo, excerpt.file) for excerpt in evidence}
    about_shown = (note for note in _in_turns(reply.notes for reply in replies) if (note.repo, note.file) in shown)
    notes = _fitting(about_shown, room, MAX_NOTES)
    commits = _fitting(_in_turns(reply.commits for reply in relevant), room - sum(map(text_size, notes)), MAX_COMMITS)

    said = (warning for reply in replies for warning in reply.warnings)
    warnings = dict.fromkeys(warning for warning in said if warning not in (NOTHING_FITS, ONLY_HISTORY, NO_ROOM))
    return Retrieved(
        question=request.question,
        commit=None,
        commit_by_repo=dict(sorted(pair for reply in replies for pair in reply.commit_by_repo.items())),
        profile=next((reply.profile for reply in replies if reply.profile != "local"), "local"),
        evidence=evidence,
        commits=commits,
        notes=notes,
        leads=leads,
        warnings=[*warnings, *why_empty(evidence, leads, commits)],
        metrics=_combined([reply.metrics for reply in replies]),
    )


def _combined(metrics: list[dict[str, float]]) -> dict[str, float]:
    """Counts add up. Repositories are asked side by side, so times and rounds are those of the slowest."""
    combined = {}
    for name in dict.fromkeys(chain.from_iterable(metrics)):
        values = [each[name] for each in metrics if name in each]
        if name.endswith(("_secs", "_rounds")):
            combined[name] = max(values)
        elif len(values) == len(metrics) or name != "judge_cost":  # one unknown cost makes the sum unknown
            combined[name] = round(sum(values), 8)
    return combined


def _best_excerpts(replies: list[Retrieved], room: int) -> tuple[list[Excerpt], list[Lead]]:
    evidence, left_over = [], []
    for excerpt in sorted((excerpt for reply in replies for excerpt in reply.evidence), key=lambda e: -e.score):
        if len(excerpt.code) <= room:
            evidence.append(excerpt)
            room -= len(excerpt.code)
        else:
            left_over.append(Lead(repo=excerpt.repo, file=excerpt.file, symbol=excerpt.symbol, line=excerpt.line))
    return evidence, left_over


def _fitting(items: Iterable[Aside], room: int, most: int) -> list[Aside]:
    kept: list[Aside] = []
    for item in items:
        if text_size(item) <= room and len(kept) < most:
            kept.append(item)
            room -= text_size(item)
    return kept


def _in_turns(lists: Iterable[list[T]]) -> list[T]:
    return [item for item in chain.from_iterable(zip_longest(*lists)) if item is not None]
