"""The first stage of a review: signals that need no model, and the risk that they add up to."""

from collections.abc import Sequence
from functools import partial

import structlog

from gyrus_review.changes import CommitChanges
from gyrus_review.signals.edits import edits_of
from gyrus_review.signals.habits import habits_before
from gyrus_review.signals.matches import RuleMatch
from gyrus_review.signals.risk import FLAG_AT, Assessment, ChangeRisk, weigh
from gyrus_review.signals.rules import matches_in
from gyrus_review.signals.rules.presentation import story
from gyrus_review.signals.syntax import (
    UNCHECKED,
    Errors,
    SyntaxQuestion,
    ask_ingest,
    errors_for,
    parse_matches,
    questions_about,
    too_large_to_ask,
)
from gyrus_shared.database import transaction
from gyrus_shared.errors import Unavailable
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.overlay_terms import is_overlay

__all__ = ["FLAG_AT", "RULES_VERSION", "Assessment", "ChangeRisk", "assess"]

log = structlog.get_logger()

# Raise it when a rule or a weight changes: stored assessments are reused only within one version.
RULES_VERSION = 6


def assess(caller: Caller, repo: Repo, commits: Sequence[CommitChanges]) -> list[Assessment]:
    """One for each commit, in order, which depends only on that commit and its ancestors.

    It opens its own transaction and calls ingest, so call it outside any.
    """
    edits = [edits_of(commit) for commit in commits]
    matches = list(map(matches_in, commits, edits))
    with transaction(caller, read_only=True) as db:
        habits = habits_before(db, repo, commits, matches)
    questions = list(map(questions_about, edits))
    errors = _syntax_errors(caller, repo, [question for asked in questions for question in asked])

    assessments = []
    for commit, edited, found, asked, past in zip(commits, edits, matches, questions, habits, strict=True):
        is_complete = errors is not None or not asked
        found.extend(parse_matches(asked, errors or {}) if is_complete else [RuleMatch(UNCHECKED)])
        found.extend(too_large_to_ask(edited))
        told = [] if is_overlay(commit.hash) else list(story(commit.message, edited, found))  # it has no message yet
        assessments.append(weigh(commit, found + told, past, is_complete=is_complete))
    return assessments


def _syntax_errors(caller: Caller, repo: Repo, questions: Sequence[SyntaxQuestion]) -> Errors | None:
    try:
        return errors_for(questions, partial(ask_ingest, caller, repo))
    except Unavailable as error:
        log.warning("syntax unchecked", cause=str(error))
        return None
