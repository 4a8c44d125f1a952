"""The files nearest to a question, in all repositories at once."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from gyrus_shared.database import driver, fetch_binary
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.embedders.spaces import StoredSpace, usable_spaces, wanted_space
from gyrus_shared.messages.calls import Caller
from gyrus_shared.search.summaries import folded
from gyrus_shared.tables.index import repos, vector_spaces

NEAREST_FILES = 100

# Other tenants' rows, and those of repositories that the key was not granted, are dropped after the index has found
# them. An iterative scan goes on until enough are left.
ITERATIVE_SCAN = f"SET LOCAL hnsw.iterative_scan = relaxed_order; SET LOCAL hnsw.ef_search = {2 * NEAREST_FILES}"
_FILES = "FROM file_vectors WHERE space = %s AND repo_id = ANY (%s::integer[]) AND embedding IS NOT NULL"
_DISTANCE = "embedding <#> %s::real[]::halfvec"
NEAREST = f"SELECT repo_id, {_DISTANCE} {_FILES} ORDER BY 2 LIMIT {NEAREST_FILES}"
EXACTLY_NEAREST = f"SELECT repo_id, ({_DISTANCE}) + 0 {_FILES} ORDER BY 2 LIMIT {NEAREST_FILES}"  # no index sorts a sum


class Searchable(NamedTuple):
    stored: StoredSpace  # as one of the repositories has it. Calibration depends on the model alone
    repo_ids: list[int]


class Neighbour(NamedTuple):
    repo_id: int
    cosine: float


def searchable_spaces(db: Connection, caller: Caller) -> list[Searchable]:
    """A provider is sent the question only on behalf of repositories that are not local-only."""
    is_withheld = repos.c.scope["local_only"].as_boolean().is_(True)
    query = select(vector_spaces.c.space, repos.c.id).join(repos, repos.c.id == vector_spaces.c.repo_id)
    query = query.where(vector_spaces.c.completed_at.is_not(None), ~(vector_spaces.c.hosted & is_withheld))
    holders: dict[str, list[int]] = {}
    for name, repo_id in db.execute(query.order_by(repos.c.id)):
        holders.setdefault(name, []).append(repo_id)
    wanted = wanted_space(local_only=caller.local_only)
    return [
        Searchable(stored, repo_ids)
        for name, repo_ids in holders.items()
        for stored in usable_spaces(db, repo_ids[0], wanted)
        if stored.space.name == name
    ]


def nearest_files(db: Connection, space: str, repo_ids: Collection[int], question: Vectors) -> Sequence[Neighbour]:
    """Nearest first. Postgres uses the HNSW index unless the repositories have few files."""
    parameters = folded(question).tolist(), space, list(repo_ids)
    driver(db).execute(ITERATIVE_SCAN)
    rows = fetch_binary(db, NEAREST, parameters)
    if len(rows) < NEAREST_FILES:  # the scan may have given up among other people's rows
        rows = fetch_binary(db, EXACTLY_NEAREST, parameters)
    return sorted((Neighbour(repo_id, -distance) for repo_id, distance in rows), key=lambda each: -each.cosine)
