"""Makes one reply, within one budget, of the replies of several repositories."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import TypeVar

from gyrus_shared.messages.notes import CodeNote
from gyrus_shared.messages.retrieve import (
    FITS,
    HISTORY_SHARE,
    MAX_COMMITS,
    MAX_NOTES,
    Excerpt,
    Lead,
    RelatedCommit,
    Retrieved,
    RetrieveRequest,
    fit_warnings,
    is_fit_warning,
    text_size,
)

T = TypeVar("T")
Aside = TypeVar("Aside", CodeNote, RelatedCommit)


def interleaved(request: RetrieveRequest, replies: list[Retrieved]) -> Retrieved:
    replies = sorted(replies, key=lambda reply: -reply.evidence[0].score if reply.evidence else 0)
    fit = FITS[min((FITS.index(reply.fit) for reply in replies), default=-1)]
    evidence, left_over = _best_excerpts(replies, request.budget_for(fit))
    quoted = {excerpt.repo for excerpt in evidence}
    relevant = [reply for reply in replies if not reply.evidence or reply.evidence[0].repo in quoted] or replies
    leads = [*left_over, *_in_turns(reply.leads for reply in relevant)][: request.max_leads]

    room = int(HISTORY_SHARE * request.budget)
    shown = {(excerpt.repo, excerpt.file) for excerpt in evidence}
    offered = _in_turns(reply.notes for reply in replies)
    wanted = {note.id: note for note in offered if note.matches_question or (note.repo, note.file) in shown}
    notes = _fitting(wanted.values(), room, MAX_NOTES)
    commits = _fitting(_in_turns(reply.commits for reply in relevant), room - sum(map(text_size, notes)), MAX_COMMITS)

    said = (warning for reply in replies for warning in reply.warnings)
    warnings = dict.fromkeys(warning for warning in said if not is_fit_warning(warning))
    missing = dict.fromkeys(word for reply in replies for word in reply.missing)
    combined = Retrieved(
        question=request.question,
        commit=None,
        commit_by_repo=dict(sorted(pair for reply in replies for pair in reply.commit_by_repo.items())),
        profile=next((reply.profile for reply in replies if reply.profile != "local"), "local"),
        fit=fit,
        missing=[word for word in missing if all(word in reply.missing for reply in replies)],
        evidence=evidence,
        commits=commits,
        notes=notes,
        leads=leads,
        warnings=list(warnings),
        metrics=_combined([reply.metrics for reply in replies]),
    )
    combined.warnings += fit_warnings(combined)
    return combined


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
            left_over.append(excerpt.as_lead())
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
