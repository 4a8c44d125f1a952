"""The first stage of a review: signals that need no model, and the risk that they add up to."""

from collections.abc import Sequence

from gyrus_review.changes import CommitChanges
from gyrus_review.signals.risk import FLAG_AT, Assessment, ChangeRisk, risk_of
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.signals import Signal

__all__ = ["FLAG_AT", "RULES_VERSION", "Assessment", "ChangeRisk", "assess"]

# Raise it when a rule or a weight changes: stored assessments are reused only within one version.
RULES_VERSION = 1


def assess(caller: Caller, repo: Repo, commits: Sequence[CommitChanges]) -> list[Assessment]:
    """One for each commit, in order. It opens its own transactions and calls ingest, so call it outside any."""
    found = []
    for commit in commits:
        changes = {}
        for change in commit.changes:
            opaque = Signal(rule="opaque-data", explanation="Adds binary data.", weight=0.6, file=change.path)
            signals = (opaque,) if change.new and change.new.reason == "binary" else ()
            changes[change.key] = ChangeRisk(risk_of(signals), signals)
        found.append(Assessment(commit.hash, max((c.risk for c in changes.values()), default=0), (), changes))
    return found
