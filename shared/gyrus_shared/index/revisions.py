"""Turns what a caller typed into a commit. An unknown revision is an error, never the tip."""

import re
from datetime import UTC, date, datetime, time
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select, text

from gyrus_shared.errors import BadInput, GyrusError, NotFound, NotReady
from gyrus_shared.index.commits import SEARCHABLE, CommitState
from gyrus_shared.index.overlays import Overlay, find_overlay
from gyrus_shared.index.repos import Repo, jobs_of, progress_of
from gyrus_shared.messages.repos import Job, Stage
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.tables.index import commits, refs

_HASH = re.compile(r"[0-9a-fA-F]{4,40}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].+)?")
_STEP = re.compile(r"([~^])(\d{0,9})")
_REVISION = re.compile(r"([^~^]+)((?:[~^]\d{0,9})*)")

_STATE = select(commits.c.state, SEARCHABLE.label("searchable")).where(
    commits.c.repo_id == bindparam("repo"), commits.c.hash == bindparam("commit")
)
_FIRST_PARENT_ANCESTOR = """
    WITH RECURSIVE line (hash, steps) AS (
        SELECT CAST(:commit AS text) COLLATE "C", 0
        UNION ALL
        SELECT child.parents[1], line.steps + 1
        FROM line, LATERAL (SELECT parents FROM commits WHERE repo_id = :repo AND hash = line.hash LIMIT 1) child
        WHERE line.steps < :steps
    )
    SELECT hash FROM line WHERE steps = :steps
"""


class Revision(NamedTuple):
    commit: str
    overlay: Overlay | None = None


def resolve(db: Connection, repo: Repo, revision: str | None) -> str:
    """The full hash of a searchable commit: the default branch's tip for None, and for an overlay the one beneath."""
    return resolve_with_overlay(db, repo, revision).commit


def resolve_with_overlay(db: Connection, repo: Repo, revision: str | None) -> Revision:
    if revision and is_overlay(revision):
        overlay = find_overlay(db, repo, revision)
        return Revision(_commit_of(db, repo, overlay.commit), overlay)
    return Revision(_commit_of(db, repo, revision))


def _commit_of(db: Connection, repo: Repo, revision: str | None) -> str:
    if repo.tip is None:
        job = _job(db, repo, Stage.TIP)
        if job and not job.unfinished:
            raise NotFound(f"{repo.name} could not be indexed: {job.error or 'it has no commits yet.'}")
        raise NotReady(f"{repo.name} is still being indexed; its tip is not searchable yet{progress_of(job)}.")
    if revision is None:
        return repo.tip
    parts = _REVISION.fullmatch(revision.strip())
    commit = _named(db, repo, parts[1]) if parts else None
    for operator, number in _STEP.findall(parts[2]) if parts else ():
        commit = commit and _step(db, repo, commit, operator, int(number or 1))
    if commit is None:
        raise _unknown(db, repo, revision)
    _require_searchable(db, repo, revision, commit)
    return commit


def parse_moment(revision: str) -> datetime | None:
    """The moment that an ISO date names. A bare day means its end; with no offset, the time is UTC."""
    if not (match := _DATE.fullmatch(revision)):
        return None
    try:
        moment = (
            datetime.fromisoformat(revision) if match[1] else datetime.combine(date.fromisoformat(revision), time.max)
        )
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise BadInput(f"{revision!r} is not a valid date: {error}.") from None


def _named(db: Connection, repo: Repo, name: str) -> str | None:
    if len(name) == 40 and _HASH.fullmatch(name):
        return name.lower()
    if commit := _by_ref(db, repo, name):
        return commit
    if _HASH.fullmatch(name):
        return _by_prefix(db, repo, name.lower())
    if moment := parse_moment(name):
        return _by_date(db, repo, name, moment)
    return None


def _by_ref(db: Connection, repo: Repo, name: str) -> str | None:
    # A clone's branches are mostly remote ones, so `origin/NAME` also answers to NAME.
    for spellings in (
        [name, f"refs/{name}", f"refs/tags/{name}", f"refs/heads/{name}", f"refs/remotes/{name}"],
        [f"refs/remotes/origin/{name}"],
    ):
        query = select(refs.c.name, refs.c.commit).where(refs.c.repo_id == repo.id, refs.c.name.in_(spellings))
        found = db.execute(query.order_by(refs.c.name)).all()
        if len({ref.commit for ref in found}) > 1:
            raise BadInput(f"Revision {name!r} is ambiguous: it could be {' or '.join(ref.name for ref in found)}.")
        if found:
            return str(found[0].commit)
    return None


def _by_prefix(db: Connection, repo: Repo, prefix: str) -> str | None:
    query = select(commits.c.hash).where(commits.c.repo_id == repo.id, commits.c.hash.between(prefix, f"{prefix}g"))
    found: list[str] = list(db.scalars(query.order_by(commits.c.hash).limit(5)))
    if len(found) > 1:
        raise BadInput(f"Revision {prefix!r} is ambiguous: it could be {' or '.join(full[:12] for full in found)}.")
    return found[0] if found else None


def _by_date(db: Connection, repo: Repo, name: str, moment: datetime) -> str | None:
    query = select(commits.c.hash).where(
        commits.c.repo_id == repo.id, commits.c.mainline, commits.c.committed_at <= moment
    )
    commit: str | None = db.scalar(query.order_by(commits.c.rank.desc()).limit(1))
    if commit is None and not _is_unfinished(db, repo, Stage.TIP):
        raise NotFound(f"{repo.name} has no indexed commit on its default branch as early as {name}.")
    return commit


def _step(db: Connection, repo: Repo, commit: str, operator: str, number: int) -> str | None:
    if operator == "~" or number == 0:
        found = db.execute(text(_FIRST_PARENT_ANCESTOR), {"repo": repo.id, "commit": commit, "steps": number})
    else:
        found = db.execute(
            select(commits.c.parents[number]).where(commits.c.repo_id == repo.id, commits.c.hash == commit)
        )
    ancestor: str | None = found.scalar()
    return ancestor


def _require_searchable(db: Connection, repo: Repo, revision: str, commit: str) -> None:
    row = db.execute(_STATE, {"repo": repo.id, "commit": commit}).first()
    if row is None:
        raise _unknown(db, repo, revision)
    if row.searchable:
        return
    if row.state == CommitState.UNREADABLE:
        raise NotFound(f"Commit {commit[:12]} of {repo.name} is not indexed: git cannot read its tree.")
    history = _job(db, repo, Stage.HISTORY)
    if history and history.state in ("failed", "cancelled"):
        raise NotFound(f"Commit {commit[:12]} of {repo.name} is not indexed: {history.error}")
    raise NotReady(
        f"Commit {commit[:12]} of {repo.name} is not searchable yet: "
        f"its history is still being indexed{progress_of(history)}."
    )


def _unknown(db: Connection, repo: Repo, revision: str) -> GyrusError:
    if _is_unfinished(db, repo, Stage.TIP):
        return NotReady(f"Revision {revision!r} is unknown so far: the commits of {repo.name} are still being listed.")
    partial = repo.scope.since or repo.scope.max_commits
    hint = (
        "Only part of its history is indexed."
        if partial
        else "If it is new, and on a branch or tag, run `gyrus index`."
    )
    return NotFound(f"Unknown revision {revision!r} in {repo.name}. {hint}")


def _job(db: Connection, repo: Repo, stage: Stage) -> Job | None:
    return next((job for job in jobs_of(db, [repo.id])[repo.id] if job.stage == stage), None)


def _is_unfinished(db: Connection, repo: Repo, stage: Stage) -> bool:
    job = _job(db, repo, stage)
    return job is not None and job.unfinished
