"""Who wrote a commit, when and why."""

from collections.abc import Iterable

from sqlalchemy import Connection

from gyrus_shared.database import fetch_binary
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.lookups import Authored

_AUTHORED = """
    SELECT wanted, found.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT author, authored_at, message FROM commits WHERE repo_id = %s AND hash = wanted COLLATE "C" LIMIT 1
    ) found
"""


def authorship(db: Connection, repo: Repo, hashes: Iterable[str]) -> dict[str, Authored]:
    rows = fetch_binary(db, _AUTHORED, (list(set(hashes)), repo.id))
    return {
        commit: Authored(commit=commit, author=author, date=date.isoformat(), message=message)
        for commit, author, date, message in rows
    }
