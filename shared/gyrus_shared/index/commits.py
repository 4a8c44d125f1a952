"""Which commits can be read, and which files each holds."""

from collections.abc import Sequence
from enum import StrEnum

from sqlalchemy import Connection, exists, text

from gyrus_shared.tables.index import commits, manifests

Manifest = dict[str, str]  # path → blob key


class CommitState(StrEnum):
    PENDING = "pending"
    DONE = "done"
    BASELINE = "baseline"  # its files are stored but not its changes: git has no readable parent to compare with
    UNREADABLE = "unreadable"  # git cannot read its tree


INDEXED = commits.c.state.in_([CommitState.DONE, CommitState.BASELINE])
# A tip gets a manifest before the history that leads to it.
SEARCHABLE = INDEXED | exists().where(manifests.c.repo_id == commits.c.repo_id, manifests.c.commit == commits.c.hash)

# LATERAL with LIMIT or OFFSET keeps each step an index look-up, whatever the planner believes of the table.
_FIRST_PARENTS_TO_MANIFEST = """
    WITH RECURSIVE line (hash, steps) AS (
        SELECT CAST(:commit AS text) COLLATE "C", 0
        UNION ALL
        SELECT child.parents[1], line.steps + 1
        FROM line, LATERAL (SELECT parents FROM commits WHERE repo_id = :repo AND hash = line.hash LIMIT 1) child
        WHERE (SELECT true FROM manifests WHERE repo_id = :repo AND commit = line.hash) IS NULL
    )
    SELECT hash FROM line ORDER BY steps DESC
"""
_CHANGES_IN_ORDER = """
    SELECT change.path, change.blob, change.old_path
    FROM unnest(CAST(:line AS text[])) WITH ORDINALITY line (hash, step), LATERAL (
        SELECT path, blob, old_path FROM file_changes WHERE repo_id = :repo AND commit = line.hash OFFSET 0
    ) change
    ORDER BY line.step
"""


def manifest_at(db: Connection, repo_id: int, commit: str) -> Manifest:
    """The files of a searchable commit: the nearest manifest on its first-parent line, plus the changes since."""
    base, *line = db.scalars(text(_FIRST_PARENTS_TO_MANIFEST), {"repo": repo_id, "commit": commit})
    stored = manifests.select().with_only_columns(manifests.c.files)
    files: Manifest = db.execute(stored.where(manifests.c.repo_id == repo_id, manifests.c.commit == base)).scalar_one()
    changed = files | changes_along(db, repo_id, line)
    return {path: blob for path, blob in sorted(changed.items()) if blob}


def changes_along(db: Connection, repo_id: int, line: Sequence[str]) -> dict[str, str | None]:
    """The net change to files over a run of commits, each the first parent of the next. None stands for a deletion."""
    changes: dict[str, str | None] = {}
    for path, blob, renamed_from in db.execute(text(_CHANGES_IN_ORDER), {"repo": repo_id, "line": list(line)}):
        changes[renamed_from or path] = None
        changes[path] = blob
    return changes
