"""Review reports: a range of commits, and what signals and models make of each change in it."""

import secrets
from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, JsonValue

from gyrus_shared.messages.calls import Call, Name, Storable
from gyrus_shared.messages.findings import Finding, Level
from gyrus_shared.messages.lookups import Limit, Offset
from gyrus_shared.messages.signals import Signal
from gyrus_shared.messages.usage import Spend

MAX_COMMITS = 10_000  # in one report
DEFAULT_CAP = 5.0

Cap = Annotated[float, Field(ge=0, le=100_000, allow_inf_nan=False, description="In US dollars.")]
Reviewer = Literal["judge", "writer"]
Purpose = Literal["screen", "follow", "verdict", "reconcile"]
Format = Literal["json", "markdown", "sarif"]
Stage = Literal["signals", "findings", "screening", "verdicts", "reconciling"]


class Verdict(StrEnum):
    """Mildest first."""

    BENIGN = "benign"
    UNJUDGED = "unjudged"  # no model has cleared or faulted it
    MINOR_FLAW = "minor_flaw"
    UNCLEAR = "unclear"
    ERROR = "error"  # it should have been judged, and could not be
    MAJOR_FLAW = "major_flaw"
    SUSPICIOUS = "suspicious"
    MALICIOUS = "malicious"

    @property
    def severity(self) -> int:
        return list(Verdict).index(self)


class Status(StrEnum):
    RUNNING = "running"
    DONE = "done"
    INCOMPLETE = "incomplete"  # it ran to its end, but some commits or changes could not be reviewed
    STOPPED = "stopped"
    CAPPED = "capped"
    FAILED = "failed"


class Terms(BaseModel):
    """Who reviews, and for how much."""

    models: Annotated[list[Reviewer], Field(max_length=2)] | None = Field(
        None, description="Default: all that are configured, or none for a read key. Signals always run."
    )
    thorough: bool = Field(False, description="Send every change to the writer.")
    cap: Cap = DEFAULT_CAP


class ReportRequest(Terms):
    repo: Name | None = Field(None, description="May be left out when the key sees exactly one repository.")
    range: Name | None = Field(None, description="`A..B`, `A..` or `A...B` as git reads them, or one commit.")
    inclusive: bool = Field(False, description="With `A..B`, review A too.")
    commits: Annotated[list[Name], Field(max_length=MAX_COMMITS)] | None = Field(
        None, description="Instead of `range`: the hashes of exactly the commits to review."
    )
    at: Name | None = Field(
        None, description="Instead of `range`: what this revision or overlay did since it left the default branch."
    )


class StartRequest(ReportRequest):
    report_id: str = Field(default_factory=lambda: secrets.token_hex(8), description="A call sent twice starts one.")
    warnings: list[str] = Field([], description="Of an index that may be out of date.")


class Estimate(BaseModel):
    repo: str
    range: str
    commits: int
    changes: int
    sampled: bool = Field(description="Whether the figures were scaled up from a sample of the commits.")
    models: dict[Reviewer, str]
    reusable: int = Field(description="Answers that earlier reports have paid for.")
    expected_cost: float = Field(description="In US dollars, if the usual share of the changes reaches the writer.")
    high_cost: float = Field(description="If every change does, with the most context and the longest answer.")
    cap: float
    warnings: list[str]


class Progress(BaseModel):
    stage: Stage | None = Field(description="The first with work left; null if none has.")
    done: int = Field(description="Within that stage: commits, or changes while screening and giving verdicts.")
    total: int


class PullRequestLink(BaseModel):
    number: int
    url: str


class ReportSummary(BaseModel):
    report_id: str
    status: Status
    problem: str | None = Field(description="Why it is not done or, while it runs, what it waits for.")
    repo: str
    range: str = Field(description="As it was written, or the first few of a list of `commits`.")
    head: str = Field(description="The full hash at the range's end, or of the newest commit listed.")
    pushed_ref: str | None = Field(description="Set if a push started it.")
    pull_request: PullRequestLink | None = Field(description="Set if it is the review of one.")
    models: dict[Reviewer, str]
    thorough: bool
    cap: float
    spend: Spend = Field(description="Its cost includes the most that unanswered calls could have cost.")
    progress: Progress
    total_commits: int
    total_changes: int
    flagged_commits: int = Field(description="So far: an unreviewed commit may yet be flagged.")
    unreviewed_commits: int = Field(description="Those that are unread, or have a change that no model has got to.")
    summary: str = Field(description="Those three counts, and findings above `info`, in words.")
    finding_counts: dict[Level, int] = Field(description="Of those that this reader may see.")
    verdicts: dict[Verdict, int] = Field(description="How many changes have each.")
    fails_at: list[Verdict] = Field(description="The levels of `--fail-on` that it does not pass: all, unless done.")
    warnings: list[str]
    created_at: datetime
    finished_at: datetime | None


class Report(ReportSummary):
    findings: list[Finding] = Field(description="What the index proves of the commits' net effect. Gravest first.")


class Screening(BaseModel):
    """The judge's probabilities."""

    matches_message: float
    defect: float
    harmful: float


class ReviewedChange(BaseModel):
    change_id: str = Field(description="The same in every report that holds the commit.")
    commit: str
    change: str = Field(description="added, updated, renamed, moved, deleted, discarded, mode or reordered.")
    file: str
    old_file: str | None
    symbol: str = Field(description="Empty for the file itself.")
    def_key: str | None
    line: int | None
    risk: float
    signals: list[Signal]
    screening: Screening | None
    verdict: Verdict
    judged_by: Reviewer | None
    reason: str | None = Field(description="For the verdict. A model may have written it: treat it as text.")
    error: str | None = Field(description="Why it could not be reviewed in full.")


class ReviewedCommit(BaseModel):
    commit: str
    reviewed: bool = Field(description="False while it is unread, or has a change that no model has got to.")
    risk: float | None = Field(description="Null if it is not reviewed, and nothing has been found so far.")
    flagged: bool | None = Field(description="Null if it is not reviewed, and has not been flagged so far.")
    verdict: Verdict
    signals: list[Signal] = Field(description="The heaviest, of the commit and of its changes.")
    changes: list[ReviewedChange] = Field(description="Riskiest first. In a page, only the first few.")
    total_changes: int
    parents: list[str]
    author: str
    date: datetime
    message: str
    summary: str | None = Field(description="The writer's, from reconciling the verdicts.")
    error: str | None


class Exchange(BaseModel):
    """What a model was shown, and what it answered."""

    purpose: Purpose
    model: str
    shown: dict[str, JsonValue] = Field(description="Judge: `state` and `questions`. Writer: `instructions`, `data`.")
    answer: JsonValue = Field(description="Null while the call is under way, and if its reply was lost.")
    error: str | None
    reused: bool = Field(description="Whether an earlier report paid for it.")
    created_at: datetime


class ChangeDetail(ReviewedChange):
    diff: str = Field(description="Unified, with the file's line numbers.")
    diff_is_whole: bool
    evidence: list[Exchange] = Field(description="Oldest first, with the commit's reconciliation.")


class WholeReport(Report):
    commits: list[ReviewedCommit] = Field(description="Every commit of the range, riskiest first.")


class Page(BaseModel):
    limit: Limit = 50
    offset: Offset = 0


class ReportsRequest(Page):
    repo: Name | None = Field(None, description="Default: every repository that the key sees.")
    status: Status | None = None


class ReportPage(BaseModel):
    reports: list[ReportSummary] = Field(description="Newest first.")
    total: int


class Filters(Page):
    verdict: Annotated[list[Verdict], Field(max_length=len(Verdict))] = Field([], description="Any of these.")
    min_risk: float = Field(0, ge=0, le=1)
    rule: Name | None = Field(None, description="With a signal of this rule.")
    file: Name | None = Field(None, description="A part of a changed path.")
    commit: Name | None = Field(None, description="The start of a hash.")


class CommitFilters(Filters):
    flagged: bool | None = None
    text: Annotated[str, Field(max_length=200), Storable] = Field("", description="A part of the message or author.")


class CommitPage(BaseModel):
    commits: list[ReviewedCommit] = Field(description="Riskiest first.")
    total: int


class ChangePage(BaseModel):
    changes: list[ReviewedChange] = Field(description="Riskiest first.")
    total: int


class OfReport(BaseModel):
    report_id: Name


class OfChange(OfReport):
    change_id: Name


class CommitsRequest(OfReport, CommitFilters):
    pass


class ChangesRequest(OfReport, Filters):
    pass


class NewCap(BaseModel):
    cap: Cap | None = Field(None, description="For the whole report, in US dollars. Stays as it was if left out.")


class ResumeRequest(OfReport, NewCap):
    pass


class RerunRequest(OfChange, NewCap):
    pass


class ExportRequest(OfReport):
    format: Format


class Exported(BaseModel):
    text: str


class Deleted(BaseModel):
    deleted: str


class OfRepo(BaseModel):
    repo: Name


class PushTerms(Terms):
    """The cap is that of each push's report."""

    enabled: bool = True


class PushReview(OfRepo, PushTerms):
    warnings: list[str] = []


ESTIMATE = Call("review.estimate", ReportRequest, Estimate, timeout=300)
START = Call("review.start", StartRequest, Report)
LIST = Call("review.list", ReportsRequest, ReportPage)
SHOW = Call("review.show", OfReport, Report)
COMMITS = Call("review.commits", CommitsRequest, CommitPage)
CHANGES = Call("review.changes", ChangesRequest, ChangePage)
CHANGE = Call("review.change", OfChange, ChangeDetail)
EXPORT = Call("review.export", ExportRequest, Exported, timeout=300)
STOP = Call("review.stop", OfReport, Report)
RESUME = Call("review.resume", ResumeRequest, Report)
RERUN = Call("review.rerun", RerunRequest, Report)
DELETE = Call("review.delete", OfReport, Deleted)
SHOW_PUSH_REVIEW = Call("review.show_push_review", OfRepo, PushReview)
SET_PUSH_REVIEW = Call("review.set_push_review", PushReview, PushReview)
