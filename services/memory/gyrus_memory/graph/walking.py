"""Walks the graph outwards from the entities that a query names."""

from collections import Counter
from typing import NamedTuple

from sqlalchemy import Connection

from gyrus_memory.graph.entities import possible_ids
from gyrus_shared.database import driver
from gyrus_shared.messages.associations import Relation, Step
from gyrus_shared.tables.notes import CURRENT_SQL

MAX_HOPS = 3
MAX_QUERY_CHARS = 500
FRONTIER = 8  # entities to go on from, at each hop
FAN_OUT = 12  # the latest relations of an entity, in each direction
MAX_PATHS = 30
DECAY = 0.8
MIN_WEIGHT = 0.25  # a path this light is not worth another query

# The join is to `notes` as the caller sees them, so no hidden or retired note is crossed, or uses up the limit.
_ONE_WAY = """(
    SELECT {far}, {far}_name, subject_name, relation, object_name, note_id FROM relations
    WHERE scope = %(scope)s AND {near} = origin COLLATE "C" AND (
        SELECT {current} AND coalesce(repo_id = ANY (%(repos)s::integer[]), true) FROM notes WHERE id = note_id
    )
    ORDER BY written_at DESC LIMIT %(limit)s
)"""
_RELATIONS = f"""
    SELECT origin, found.* FROM unnest(%(origins)s::text[]) origin, LATERAL (
        {_ONE_WAY.format(near="subject", far="object", current=CURRENT_SQL)}
        UNION ALL {_ONE_WAY.format(near="object", far="subject", current=CURRENT_SQL)}
    ) found
"""


class GraphPath(NamedTuple):
    """A way from an entity of the query to another."""

    name: str  # of the entity that it reaches
    steps: tuple[Step, ...]
    weight: float  # falls with each hop, and the more the more ways there were to go


class _Hop(NamedTuple):
    origin: str
    entity: str  # that it reaches
    name: str
    subject: str
    relation: Relation
    object: str
    note: str


def walk(db: Connection, scope: str, repo_ids: list[int] | None, query: str) -> list[GraphPath]:
    """`db` acts for the caller. Gives the likeliest paths, in order."""
    frontier = {entity: GraphPath(entity, (), 1 / DECAY) for entity in possible_ids(query[:MAX_QUERY_CHARS])}
    visited, paths = set[str](), list[GraphPath]()
    for _ in range(MAX_HOPS):
        if not frontier:
            break
        values = {"scope": scope, "repos": repo_ids, "limit": FAN_OUT, "origins": sorted(frontier)}
        hops = [
            hop for hop in map(_Hop._make, driver(db).execute(_RELATIONS.encode(), values)) if hop.entity not in visited
        ]
        visited |= frontier.keys()
        ways = Counter(origin for origin, _ in {(hop.origin, hop.entity) for hop in hops})
        weights = {origin: frontier[origin].weight * DECAY / count**0.5 for origin, count in ways.items()}
        onward: dict[str, GraphPath] = {}
        for place, hop in enumerate(sorted(hops, key=lambda hop: -weights[hop.origin])):
            is_new = hop.entity not in visited and hop.entity not in onward
            goes_on = is_new and len(onward) < FRONTIER and weights[hop.origin] >= MIN_WEIGHT
            if goes_on or place < MAX_PATHS:
                step = Step(subject=hop.subject, relation=hop.relation, object=hop.object, note=hop.note)
                paths.append(GraphPath(hop.name, (*frontier[hop.origin].steps, step), weights[hop.origin]))
            if goes_on:
                onward[hop.entity] = paths[-1]
        paths, frontier = sorted(paths, key=lambda path: -path.weight)[:MAX_PATHS], onward
        if len(paths) == MAX_PATHS and all(each.weight * DECAY <= paths[-1].weight for each in onward.values()):
            break  # no longer path could displace one of these
    return paths
