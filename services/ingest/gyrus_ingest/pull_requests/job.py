"""The job that checks one pull request: read it, have it reviewed, wait, and post the result.

A webhook's delivery only starts a new round of the job. A row keeps its progress between runs.
"""

import secrets
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Row, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.forges.access import access_to
from gyrus_ingest.forges.client import ForgeError
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.git.remotes import Unreachable
from gyrus_ingest.pull_requests.forge_api import PullRequestApi, api_for
from gyrus_ingest.pull_requests.outsiders import range_as_overlay
from gyrus_shared.errors import BadInput, Busy, Conflict, GyrusError, NotFound, NotReady
from gyrus_shared.forges.organisations import list_organisations
from gyrus_shared.index.jobs import request_job
from gyrus_shared.index.repos import Repo, jobs_of, list_repos
from gyrus_shared.index.revisions import resolve
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.pull_requests import CHECK_RESULT, START_CHECK, CheckResult, PullRequest, StartCheck
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.review import OfReport
from gyrus_shared.outbound.errors import TRANSIENT
from gyrus_shared.queueing.calling import call
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.index import commits, repos
from gyrus_shared.tables.pull_requests import check_settings, pull_requests
from gyrus_shared.tables.tenancy import members

MEMBER = "pull requests"  # owns the overlays of forks. No key can be made for a name with a space
MAX_ATTEMPTS = 10  # about a quarter of an hour
SHORTEST_WAIT, LONGEST_WAIT = timedelta(seconds=0.5), timedelta(seconds=30)

REVIEWING = CheckResult(state="pending", description="Reviewing")
# The cause may name what the pull request's readers must not see.
NOT_REVIEWED = CheckResult(state="error", description="It could not be reviewed. An admin can see why in Gyrus")


@dataclass(frozen=True)
class _Check:
    job: Job
    repo: Repo
    api: PullRequestApi
    caller: Caller

    def row(self) -> Row[Any] | None:
        with self.job.transaction() as db:
            return db.execute(select(pull_requests, func.now().label("now")).where(*_its_row(self.job))).first()

    def update(self, **values: object) -> Row[Any]:
        with self.job.transaction() as db:
            change = pull_requests.update().where(*_its_row(self.job)).values(values)
            return db.execute(change.returning(pull_requests, func.now().label("now"))).one()


def check_pull_request(job: Job) -> None:
    try:
        check = _open(job)
        wait = _advance(check) if check else None
    except RateLimited as limit:
        wait = timedelta(seconds=limit.seconds)
    except (BadInput, Busy, Conflict) as error:
        _record_failure(job, error)
        return
    with job.transaction() as db:
        if wait:
            job.pause(db, wait)
        else:
            job.finish(db)


def _open(job: Job) -> _Check | None:
    """None if checks are off, or the repository has left its organisation."""
    with job.transaction() as db:
        (repo,) = list_repos(db, repos.c.id == job.repo_id)
        is_checked = organisations.c.id.in_(select(check_settings.c.organisation_id))
        found = list_organisations(db, organisations.c.id == repo.organisation_id, is_checked)
        if not (found and repo.is_followed):
            return None
        access, member_id = access_to(db, found[0]), _member_id(db)
        path = db.execute(select(repos.c.listed).where(repos.c.id == repo.id)).scalar_one()["path"]
    caller = Caller(tenant_id=job.tenant_id, member_id=member_id)
    return _Check(job, repo, api_for(access.open(), path, int(job.key)), caller)


def _advance(check: _Check) -> timedelta | None:
    """Gives how long to wait before going on, or None once all is posted."""
    row = check.row()
    if row is None or row.round != check.job.round:
        pull = check.api.read()
        if not pull.is_open:
            if row:  # it is kept for its comment, in case it is opened again
                check.update(described=pull.model_dump())
            return None
        row = _begin(check, row, pull)
    pull = PullRequest.model_validate(row.described)
    wait = min(SHORTEST_WAIT + (row.now - row.updated_at) / 10, LONGEST_WAIT)
    try:
        report_id = row.report_id or check.update(report_id=_start_report(check, pull)).report_id
        result, cause = call(CHECK_RESULT, check.caller, OfReport(report_id=report_id)), None
    except NotReady:
        return wait
    except (BadInput, Busy, Conflict, NotFound, ValidationError) as error:
        if isinstance(error, RateLimited) or _is_worth_retrying(check.job, error):
            raise
        result, cause = NOT_REVIEWED, str(error) if isinstance(error, GyrusError) else "It has a path that git forbids."
    if result.state == "pending":
        return wait
    check.api.set_status(pull.head, result)
    _comment(check, row, pull, result)
    check.update(state=result.state, error=cause, updated_at=func.now())
    return None


def _begin(check: _Check, row: Row[Any] | None, pull: PullRequest) -> Row[Any]:
    """A delivery about a title or a label keeps the existing report."""
    described = pull.model_dump()
    if row and row.report_id and row.described == described and row.state != "error":
        return check.update(round=check.job.round)
    # The round is stored last, so that a refused status has a row to be shown in, and is tried again.
    values = {"round": 0, "described": described, "report_id": None, "state": "pending", "error": None}
    with check.job.transaction() as db:
        request_job(db, check.repo.id, Stage.TIP)
        new = insert(pull_requests).values(repo_id=check.repo.id, number=pull.number, marker=_new_marker(), **values)
        db.execute(new.on_conflict_do_update(pull_requests.primary_key, set_=values))
    check.api.set_status(pull.head, REVIEWING)
    return check.update(round=check.job.round, updated_at=func.now())


def _start_report(check: _Check, pull: PullRequest) -> str:
    job, repo = check.job, check.repo
    with job.transaction() as db:
        if any(each.stage == Stage.TIP and each.unfinished for each in jobs_of(db, [repo.id])[repo.id]):
            raise NotReady("Its branches are being fetched.")
        base = resolve(db, repo, f"refs/heads/{pull.base_branch}")
        is_indexed = db.scalar(select(exists().where(commits.c.repo_id == repo.id, commits.c.hash == pull.head)))
    if is_indexed:
        commit_range = f"{base}..{pull.head}"
    else:
        commit_range = range_as_overlay(job, check.caller, repo, check.api.head_ref, pull.head, base)
    report_id = f"{job.id:x}-{job.round:x}-{pull.head[:8]}"  # the same if this run is repeated, so it starts no second
    request = StartCheck(report_id=report_id, repo=repo.name, range=commit_range, pull_request=pull)
    return call(START_CHECK, check.caller, request).report_id


def _comment(check: _Check, row: Row[Any], pull: PullRequest, result: CheckResult) -> None:
    """With nothing to say, no comment is made, but an earlier one is still replaced."""
    if result.comment is None and row.comment is None:
        return
    text = f"### Gyrus at `{pull.head[:12]}`\n\n{result.comment or f'{result.description}.'}"
    if text != row.comment:
        check.update(comment="")  # from now on there may be one
        check.update(comment_id=check.api.put_comment(row.comment_id, row.marker, text), comment=text)


def _is_worth_retrying(job: Job, error: Exception) -> bool:
    is_transient = error.kind in TRANSIENT if isinstance(error, ForgeError) else isinstance(error, Unreachable | Busy)
    return is_transient and job.attempts < MAX_ATTEMPTS


def _record_failure(job: Job, error: GyrusError) -> None:
    """The forge has not taken what was sent, so only Gyrus can show why."""
    with job.transaction() as db:
        row = pull_requests.update().where(*_its_row(job))
        if _is_worth_retrying(job, error):
            db.execute(row.values(error=str(error)))
            job.retry(db, timedelta(seconds=2 ** (job.attempts - 1)), str(error))
        else:
            db.execute(row.values(state="error", error=str(error), updated_at=func.now()))
            job.fail(db, str(error))


def _member_id(db: Connection) -> int:
    present = select(members.c.id).where(members.c.name == MEMBER, members.c.removed_at.is_(None))
    new = insert(members).values(name=MEMBER)
    new = new.on_conflict_do_update(None, ("tenant_id", "name"), set_={"removed_at": None})
    return int(db.scalar(present) or db.execute(new.returning(members.c.id)).scalar_one())


def _its_row(job: Job) -> tuple[Any, ...]:
    return pull_requests.c.repo_id == job.repo_id, pull_requests.c.number == int(job.key)


def _new_marker() -> str:
    return f"gyrus {secrets.token_hex(8)}"
