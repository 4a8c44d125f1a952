"""A report for each push.

What counts is which commits are new, not where a ref stood before: so a force push, a new branch and pushes that
ingest sees as one are all alike, and a commit that moves from a branch to main is not reviewed again.
"""

import secrets
from collections.abc import Iterable

from sqlalchemy import Connection, func, literal, select
from sqlalchemy.dialects.postgresql import ARRAY, insert

from gyrus_review.payers import why_key_cannot_pay
from gyrus_review.ranges import Span, basis_of, gap_at
from gyrus_review.reports.starting import create
from gyrus_review.reports.terms import check_terms, require_spender
from gyrus_review.tables import push_reviews, pushed_commits
from gyrus_shared.database import transaction
from gyrus_shared.errors import NotReady
from gyrus_shared.index.commit_graph import CommitGraph, load_commit_graph
from gyrus_shared.index.repos import Repo, find_repo, list_repos
from gyrus_shared.jobs.job import Job
from gyrus_shared.jobs.kinds import PUSH_REVIEW, STAGES
from gyrus_shared.jobs.queue import enqueue, is_job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.review import MAX_COMMITS, OfRepo, PushReview, Terms
from gyrus_shared.tables.index import refs, repos
from gyrus_shared.tables.jobs import jobs


def show_push_review(caller: Caller, request: OfRepo) -> PushReview:
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, request.repo)
        if not (row := db.execute(push_reviews.select().where(push_reviews.c.repo_id == repo.id)).first()):
            return PushReview(repo=repo.name, enabled=False)
        why = why_key_cannot_pay(db, row.key_id, repo.id) if row.terms["models"] != [] else None
    advice = f"The key that pays for it {why}, so no model is called. `gyrus report pushes on` makes it yours."
    return PushReview(repo=repo.name, warnings=[advice] if why else [], **row.terms)


def set_push_review(caller: Caller, request: PushReview) -> PushReview:
    with transaction(caller) as db:
        repo = find_repo(db, request.repo)
        if request.enabled:
            check_terms(caller, repo, request)
            if request.models is None:  # every model that is set when a push comes
                require_spender(caller)
            _enable(db, caller, repo, request)
        else:
            for table in (push_reviews, pushed_commits):
                db.execute(table.delete().where(table.c.repo_id == repo.id))
    return show_push_review(caller, request)


def _enable(db: Connection, caller: Caller, repo: Repo, terms: Terms) -> None:
    if not db.scalar(select(jobs.c.id).where(is_job(STAGES[Stage.HISTORY], repo.id))):
        raise NotReady(f"The commits of {repo.name} are still being listed.")
    payer = {
        "terms": terms.model_dump(include={*Terms.model_fields}),
        "member_id": caller.member_id,
        "key_id": caller.key_id,
    }
    new = insert(push_reviews).values(repo_id=repo.id, **payer).on_conflict_do_nothing()
    if db.scalar(new.returning(push_reviews.c.repo_id)):
        _mark_seen(db, repo, load_commit_graph(db, repo.id).ancestors(_tips(db, repo).values()))
    else:
        db.execute(push_reviews.update().where(push_reviews.c.repo_id == repo.id).values(payer))
    enqueue(db, PUSH_REVIEW, repo.id)  # for a push that is being indexed just now


def review_push(job: Job) -> None:
    """The reports and the record of what they cover are one transaction, so no push is lost or reviewed twice."""
    with job.transaction() as db:
        watching = push_reviews.select().where(push_reviews.c.repo_id == job.repo_id)
        if not (watched := db.execute(watching.with_for_update()).first()):
            job.finish(db)
            return
        (repo,) = list_repos(db, repos.c.id == job.repo_id)
        seen = set(db.scalars(select(pushed_commits.c.commit).where(pushed_commits.c.repo_id == repo.id)))
        if not (moved := {name: tip for name, tip in _tips(db, repo).items() if tip not in seen}):
            return
        caller = Caller(tenant_id=job.tenant_id, key_id=watched.key_id, member_id=watched.member_id, role="write")
        graph = load_commit_graph(db, repo.id)
        for name, tip in moved.items():
            new = graph.ancestors([tip], seen)
            for span in _spans(graph, new):
                create(db, caller, repo, secrets.token_hex(8), span, Terms(**watched.terms), name)
            seen |= new
            _mark_seen(db, repo, new & graph.parents.keys())


def _spans(graph: CommitGraph[str], new: set[str]) -> Iterable[Span]:
    commits, gap = graph.in_order(new), gap_at(graph.cut_at(new))
    for start in range(0, len(commits), MAX_COMMITS):
        part = commits[start : start + MAX_COMMITS]
        base = next(iter(graph.parents[part[0]]), None)
        yield Span(f"{base}..{part[-1]}" if base else part[-1], part[-1], part, basis_of(graph), gap)


def _tips(db: Connection, repo: Repo) -> dict[str, str]:
    """A commit that several refs bring goes to the first: the default branch, other branches, then tags."""
    name = refs.c.name
    query = select(name, refs.c.commit).where(refs.c.repo_id == repo.id, name != "HEAD")
    return dict(db.execute(query.order_by(name != f"refs/heads/{repo.default_branch}", name)).all())


def _mark_seen(db: Connection, repo: Repo, commits: Iterable[str]) -> None:
    rows = select(literal(repo.id), func.unnest(literal(list(commits), ARRAY(pushed_commits.c.commit.type))))
    db.execute(insert(pushed_commits).from_select(["repo_id", "commit"], rows).on_conflict_do_nothing())
