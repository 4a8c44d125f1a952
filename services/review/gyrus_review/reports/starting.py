"""A request or a push becomes a report's rows."""

from collections.abc import Sequence

from sqlalchemy import Connection, func, literal, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_review import metrics
from gyrus_review.changes.uncommitted import message_of
from gyrus_review.ranges import Span, requested_span
from gyrus_review.reports.reading import show
from gyrus_review.reports.terms import check_terms, choose_models
from gyrus_review.tables import report_commits, reports
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import Busy, NotReady
from gyrus_shared.index.overlays import NOT_COMMITTED, Overlay
from gyrus_shared.index.repos import Repo, find_repo
from gyrus_shared.jobs.kinds import REPORT
from gyrus_shared.jobs.queue import enqueue
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.review import OfReport, Report, StartRequest, Status, Terms
from gyrus_shared.tables.index import commits
from gyrus_shared.tables.overlays import overlays

MAX_RUNNING = 200  # of one tenant


def start(caller: Caller, request: StartRequest) -> Report:
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, request.repo)
        check_terms(caller, repo, request)
        if db.execute(select(func.count()).where(reports.c.status == Status.RUNNING.value)).scalar_one() >= MAX_RUNNING:
            raise Busy(f"{MAX_RUNNING} reports are running already. Wait for some, or stop them.")
        span = requested_span(db, repo, request)
    with transaction(caller) as db:
        create(db, caller, repo, request.report_id, span, request, warnings=request.warnings)
    return show(caller, OfReport(report_id=request.report_id))


def create(
    db: Connection,
    caller: Caller,
    repo: Repo,
    report_id: str,
    span: Span,
    terms: Terms,
    pushed_ref: str | None = None,
    warnings: Sequence[str] = (),
) -> None:
    models, of_models = choose_models(caller, repo, terms)
    report = insert(reports).values(
        id=report_id,
        repo_id=repo.id,
        range=span.range,
        head=span.head,
        pushed_ref=pushed_ref,
        overlay_id=span.overlay and span.overlay.id,
        basis=span.basis,
        gap=span.gap,
        warnings=[*of_models, *warnings, *(span.overlay.warnings if span.overlay else ())],
        models={role: model.model for role, model in models.items()},
        thorough=terms.thorough,
        member_id=caller.member_id,
        key_id=caller.key_id,
        cap=terms.cap,
    )
    if not db.scalar(report.on_conflict_do_nothing().returning(reports.c.id)):
        return
    position = func.row_number().over(order_by=(commits.c.rank, commits.c.hash))
    listed = select(
        literal(report_id), position, *commits.c["repo_id", "hash", "parents", "author", "authored_at", "message"]
    )
    columns = ["report_id", "position", "repo_id", "commit", "parents", "author", "date", "message"]
    rows = listed.where(commits.c.repo_id == repo.id, among(commits.c.hash, span.commits))
    copied = db.scalars(insert(report_commits).from_select(columns, rows).returning(report_commits.c.position)).all()
    if span.overlay:
        _add_overlay(db, repo, report_id, span.overlay, len(copied) + 1)
    if len(copied) + bool(span.overlay) < len(span.commits):
        raise NotReady(f"The history of {repo.name} was rewritten just now. Try again.")
    enqueue(db, REPORT, repo.id, report_id)
    metrics.STARTED.labels("push" if pushed_ref else "request").inc()


def _add_overlay(db: Connection, repo: Repo, report_id: str, overlay: Overlay, position: int) -> None:
    db.execute(overlays.update().filter_by(repo_id=repo.id, id=overlay.id).values(is_reviewed=True, used_at=func.now()))
    row = {"commit": overlay.revision, "parents": [overlay.commit], "message": message_of(overlay)}
    about = {"author": NOT_COMMITTED, "date": overlay.created_at, "position": position}
    db.execute(insert(report_commits).values(repo_id=repo.id, report_id=report_id, **row, **about))
