"""A forgotten note is never offered, but whoever looks for it is told how to get it back."""

from sqlalchemy import Connection

from gyrus_memory.recall.matching import VERY_NEAR
from gyrus_memory.recall.query import Query
from gyrus_shared.database import fetch_binary
from gyrus_shared.settings import settings

LATEST = 500  # forgotten notes that are compared
NAMED = 3

_MATCHING = f"""
    SELECT id FROM (
        SELECT id, words, CASE WHEN model = %s THEN -(embedding <#> %s::real[]::halfvec) END AS cosine FROM notes
        WHERE scope = %s AND archived_as = 'forgotten' AND coalesce(repo_id = ANY (%s::integer[]), true)
        ORDER BY version DESC LIMIT {LATEST}
    ) forgotten
    WHERE cosine >= {VERY_NEAR} OR words @@ plainto_tsquery('english', %s)
    ORDER BY cosine DESC NULLS LAST LIMIT {NAMED}
"""


def forgotten_warnings(db: Connection, scope: str, repo_ids: list[int] | None, query: Query) -> list[str]:
    """`db` acts for the caller."""
    vector = None if query.vector is None else query.vector.tolist()
    found = fetch_binary(db, _MATCHING, (settings().local_model, vector, scope, repo_ids, query.text))
    ids = ", ".join(note_id for (note_id,) in found)
    return [f"Forgotten notes that match: {ids}. `gyrus memory thaw ID` brings one back."] if ids else []
