"""Walks the graph outwards from the entities that a query names."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection

from gyrus_memory.graph.entities import possible_ids
from gyrus_shared.database import driver
from gyrus_shared.messages.associations import Step

MAX_HOPS = 3
MAX_QUERY_CHARS = 500
FRONTIER = 8  # entities to go on from, at each hop
FAN_OUT = 12  # the latest relations of an entity, in each direction
DECAY = 0.8
FAINT = 0.25  # a trail this light is not worth another query

# The join is to `notes` as the caller sees them, so no hidden or retired note is crossed, or uses up the limit.
_ONE_WAY = """(
    SELECT {far}, {far}_name, subject_name, relation, object_name, note_id FROM relations
    WHERE scope = %(scope)s AND {near} = origin COLLATE "C" AND (
        SELECT coalesce(archived_as NOT IN ('forgotten', 'superseded', 'merged'), true)
            AND coalesce(repo_id = %(repo)s, true)
        FROM notes WHERE id = note_id
    )
    ORDER BY written_at DESC LIMIT %(limit)s
)"""
_RELATIONS = f"""
    SELECT origin, found.* FROM unnest(%(origins)s::text[]) origin, LATERAL (
        {_ONE_WAY.format(near="subject", far="object")} UNION ALL {_ONE_WAY.format(near="object", far="subject")}
    ) found
"""


class Trail(NamedTuple):
    """A way from an entity of the query to another."""

    name: str  # of the entity that it reaches
    path: tuple[Step, ...]
    weight: float  # falls with each hop, and the more the more ways there were to go


def walk(db: Connection, scope: str, repo_id: int | None, query: str) -> list[Trail]:
    """`db` acts for the caller. The likeliest trails come first."""
    frontier = {entity: Trail(entity, (), 1 / DECAY) for entity in possible_ids(query[:MAX_QUERY_CHARS])}
    visited, trails = set[str](), list[Trail]()
    for _ in range(MAX_HOPS):
        if not frontier:
            break
        values = {"scope": scope, "repo": repo_id, "limit": FAN_OUT, "origins": sorted(frontier)}
        rows = [row for row in driver(db).execute(_RELATIONS.encode(), values) if row[1] not in visited]
        visited |= frontier.keys()
        ways = Counter(origin for origin, _ in {row[:2] for row in rows})
        reached = []
        for origin, entity, name, subject, relation, other, note_id in rows:
            step, so_far = Step(subject=subject, relation=relation, object=other, note=note_id), frontier[origin]
            reached.append((entity, Trail(name, (*so_far.path, step), so_far.weight * DECAY / ways[origin] ** 0.5)))
        reached.sort(key=lambda pair: -pair[1].weight)
        trails += [trail for _, trail in reached]
        frontier = {}
        for entity, trail in reached:
            if entity not in visited and trail.weight >= FAINT and len(frontier) < FRONTIER:
                frontier.setdefault(entity, trail)
    return sorted(trails, key=lambda trail: -trail.weight)
