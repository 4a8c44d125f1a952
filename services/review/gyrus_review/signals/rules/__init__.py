"""The rules that read nothing but a commit's own files."""

from collections.abc import Sequence

from gyrus_review.changes import CommitChanges
from gyrus_review.signals.edits import Edit
from gyrus_review.signals.matches import RuleMatch
from gyrus_review.signals.rules.behaviour import behaviour
from gyrus_review.signals.rules.concealment import concealment
from gyrus_review.signals.rules.opaque import opaque
from gyrus_review.signals.rules.presentation import structure
from gyrus_review.signals.rules.supply import supply
from gyrus_review.signals.rules.weakening import removals, weakening
from gyrus_review.signals.rules.workflows import workflows

_BY_FILE = (opaque, concealment, behaviour, supply, workflows, weakening)


def matches_in(commit: CommitChanges, edits: Sequence[Edit]) -> list[RuleMatch]:
    by_file = (match for edit in edits for rules in _BY_FILE for match in rules(edit))
    return [*by_file, *removals(edits), *structure(commit, edits)]
