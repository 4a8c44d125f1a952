"""Checks on pull and merge requests: one status, and one comment that is edited in place."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, Name
from gyrus_shared.messages.overlays import GitHash
from gyrus_shared.messages.review import OfReport, PullRequestLink, Terms

CheckState = Literal["pending", "success", "failure", "error"]


class PullRequest(PullRequestLink):
    """As its forge describes it."""

    head: GitHash
    base_branch: Name
    is_open: bool
    is_from_fork: bool


class CheckTerms(Terms):
    """The cap is that of one push to one pull request."""

    enabled: bool = True


class OfOrganisation(BaseModel):
    organisation: str


class SetChecks(OfOrganisation, CheckTerms):
    pass


class CheckedPullRequest(PullRequestLink):
    repo: str
    head: str
    state: CheckState
    error: str | None = Field(description="Why it was not reviewed, or why the result is not on the forge.")
    report_id: str | None
    updated_at: datetime


class CheckSettings(OfOrganisation, CheckTerms):
    recent: list[CheckedPullRequest] = Field([], description="Open pull requests, the last checked first.")
    warnings: list[str] = []


class StartCheck(OfReport):
    repo: str
    range: str
    pull_request: PullRequest


class CheckResult(BaseModel):
    """All of it may be posted in public."""

    state: CheckState
    description: str
    link: str | None = None  # to the report, which needs sign-in
    comment: str | None = None  # Markdown; None if there is nothing to say


SHOW_CHECKS = Call("review.show_checks", OfOrganisation, CheckSettings)
SET_CHECKS = Call("review.set_checks", SetChecks, CheckSettings)
START_CHECK = Call("review.start_check", StartCheck, OfReport)
CHECK_RESULT = Call("review.check_result", OfReport, CheckResult, timeout=300)
