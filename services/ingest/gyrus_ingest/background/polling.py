"""The recurring jobs that look for new commits."""

from datetime import timedelta

from sqlalchemy import Connection, func, select

from gyrus_ingest.background.poll_budget import reserve_poll
from gyrus_ingest.git.rate_limits import RateLimited
from gyrus_ingest.git.sources import remote_for
from gyrus_ingest.repos.checking import has_failed_job, is_at_rest, look, record
from gyrus_ingest.summaries.updating import is_outdated, request_summary
from gyrus_shared.database import among
from gyrus_shared.errors import BadInput, Conflict
from gyrus_shared.forges.webhooks import is_delivering, is_hook_of
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import CHECK, POLL, POLL_FOLDERS
from gyrus_shared.jobs.queue import schedule
from gyrus_shared.settings import settings
from gyrus_shared.tables.forges import webhooks
from gyrus_shared.tables.index import repos

WITH_WEBHOOK = timedelta(hours=1)  # between polls
WEBHOOK_TRUSTED_FOR = timedelta(minutes=15)  # after which a question has the repository checked all the same
UNFOLLOWED = timedelta(minutes=15)  # between looks at whether an archived or missing repository is active again
RESERVATION_LASTS = timedelta(minutes=1)  # after an outage, the polls that were missed must not all run at once

OVER_BUDGET = "Its host has more repositories than GYRUS_POLL_BUDGET lets Gyrus check sooner; a webhook would help."


def start_polling(db: Connection, repo: Repo) -> None:
    """Call it when a repository is about to be read from its source."""
    interval = _interval()
    db.execute(repos.update().where(repos.c.id == repo.id).values(check_due_at=func.now() + interval))
    if repo.is_local:
        schedule(db, POLL_FOLDERS, first_in=interval)
    else:
        schedule(db, POLL, repo.id, first_in=interval)


def poll_remote(job: Job) -> None:
    """Runs both the routine poll and the check that a question asks for."""
    with job.transaction() as db:
        found = list_repos(db, repos.c.id == job.repo_id)
        state = db.execute(select(is_at_rest(), is_delivering()).where(repos.c.id == job.repo_id)).all()
        request_summary(db, job.repo_id)  # the tenant may have grown large enough to need summaries
    (repo,), ((at_rest, has_webhook),) = found, state  # the lease held, so it exists
    if repo.is_followed and at_rest:
        try:
            if wait := _wait_for_budget(job, repo):
                _postpone(job, wait, OVER_BUDGET)
                return
            has_changed = record(repo, *look(repo))
        except RateLimited as limit:
            _postpone(job, timedelta(seconds=limit.seconds), str(limit))
            return
        if has_changed and has_webhook:
            _distrust_webhooks(job, repo)
            has_webhook = False
    _finish_poll(job, repo, has_webhook=has_webhook)


def _finish_poll(job: Job, repo: Repo, *, has_webhook: bool) -> None:
    current_for = next_in = _interval()
    if has_webhook:
        current_for, next_in = max(current_for, WEBHOOK_TRUSTED_FOR), max(next_in, WITH_WEBHOOK)
    elif not repo.is_followed:
        next_in = max(next_in, UNFOLLOWED)
    with job.transaction() as db:
        db.execute(repos.update().where(repos.c.id == repo.id).values(check_due_at=func.now() + current_for))
        job.finish(db, again_in=next_in if job.kind == POLL.name else None)


def poll_folders(job: Job) -> None:
    """One job does them all, since an unchanged folder costs far less than a claim."""
    is_folder = repos.c.source.startswith("/")
    with job.transaction() as db:
        folders = list_repos(db, is_folder, is_at_rest())
        failed = set(db.scalars(select(repos.c.id).where(is_folder, has_failed_job())))
        for repo_id in db.scalars(select(repos.c.id).where(is_folder, is_outdated())).all():
            request_summary(db, repo_id)  # the tenant may have grown large enough to need summaries
    unchanged = []
    for repo in folders:
        digest, error = look(repo)
        if (digest or repo.refs_digest, error) == (repo.refs_digest, repo.check_error) and repo.id not in failed:
            unchanged.append(repo.id)
        else:
            record(repo, digest, error)
    with job.transaction() as db:
        unlocked = select(repos.c.id).where(among(repos.c.id, unchanged))
        unlocked = unlocked.with_for_update(key_share=True, skip_locked=True)
        db.execute(repos.update().where(repos.c.id.in_(unlocked)).values(checked_at=func.now()))
        job.finish(db, again_in=_interval())


def _wait_for_budget(job: Job, repo: Repo) -> timedelta:
    try:
        account = remote_for(repo.tenant_id, repo.source, repo.organisation_id).account
    except (BadInput, Conflict):  # nothing will be sent, and the check records why
        return timedelta(0)
    account.require_unpaused()
    if job.error == OVER_BUDGET and job.waited < RESERVATION_LASTS:
        return timedelta(0)  # this is the time that it reserved
    return reserve_poll(account, for_question=job.kind == CHECK.name)


def _postpone(job: Job, wait: timedelta, reason: str) -> None:
    with job.transaction() as db:
        job.pause(db, wait, reason=reason)


def _distrust_webhooks(job: Job, repo: Repo) -> None:
    """A webhook missed a push, so polls go at the usual pace until its next delivery."""
    with job.transaction() as db:
        its_own = select(webhooks.c.id).join(repos, is_hook_of()).where(repos.c.id == repo.id)
        db.execute(webhooks.update().where(webhooks.c.id.in_(its_own)).values(missed_at=func.now()))


def _interval() -> timedelta:
    return timedelta(seconds=settings().poll_seconds)
