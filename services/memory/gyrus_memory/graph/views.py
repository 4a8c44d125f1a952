"""The graph as a picture, and one entity's page."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from sqlalchemy import Connection, Row, Select, func, select

from gyrus_memory.graph.entities import entity_id
from gyrus_memory.graph.tables import mentions, relations
from gyrus_memory.notes.views import brief_notes
from gyrus_shared.database import among, transaction
from gyrus_shared.errors import NotFound
from gyrus_shared.index.removed import note_repo_ids
from gyrus_shared.messages.associations import Edge, Entity, EntityFacts, EntityRequest, Graph, GraphRequest, Step
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.notes import CURRENT, notes

MAX_NOTES = 2_000  # in one picture
NOTES_PER_EDGE = 5
EDGES_PER_ENTITY = 4
MAX_TOGETHER = 5  # a note that names more entities than this is a list, and does not relate them
VAGUE_KINDS = ("name", "concept")


def graph(caller: Caller, request: GraphRequest) -> Graph:
    with transaction(caller, read_only=True) as db:
        drawn = _offered_in(request.scope, request.around)
        if request.repo:
            drawn = drawn.where(notes.c.repo_id.is_(None) | among(notes.c.repo_id, note_repo_ids(db, request.repo)))
        ids = db.scalars(drawn.order_by(notes.c.created_at.desc()).limit(MAX_NOTES + 1)).all()
        named, stated = (_rows_of(db, table, ids[:MAX_NOTES]) for table in (mentions, relations))
    by_entity = defaultdict(list)
    for mention in named:
        by_entity[mention.entity].append(mention)
    related = {end for row in stated for end in (row.subject, row.object)}
    ranked = sorted(by_entity, key=lambda entity: (-len(by_entity[entity]), entity not in related, entity))
    entities = [_entity(by_entity[entity], len(by_entity[entity])) for entity in ranked[: request.limit]]
    warnings = [f"Only the latest {MAX_NOTES:,} notes are drawn."] if len(ids) > MAX_NOTES else []
    edges = _edges({entity.id for entity in entities}, named, stated)
    return Graph(entities=entities, edges=edges, total=len(ranked), warnings=warnings)


def entity(caller: Caller, request: EntityRequest) -> EntityFacts:
    with transaction(caller, read_only=True) as db:
        naming = _offered_in(request.scope, request.name)
        ids = db.scalars(naming.order_by(notes.c.created_at.desc(), notes.c.id)).all()
        if not ids:
            raise NotFound(f"No note in this scope names {request.name!r}.")
        page = ids[request.offset : request.offset + request.limit]
        wanted = _spellings(request.name)
        named = [row for row in _rows_of(db, mentions, ids[:100]) if row.entity in wanted]
        steps = [
            Step(subject=row.subject_name, relation=row.relation, object=row.object_name, note=row.note_id)
            for row in _rows_of(db, relations, page)
            if wanted & {row.subject, row.object}
        ]
        return EntityFacts(entity=_entity(named, len(ids)), memories=brief_notes(db, page), relations=steps)


def _spellings(name: str) -> set[str]:
    """It may be an id already."""
    return {name, entity_id(name)}


def _offered_in(scope: str | None, naming: str | None) -> Select[Any]:
    query = select(notes.c.id).where(CURRENT)
    if naming is None:
        return query.where(notes.c.scope == (scope or ""))
    theirs = mentions.c.scope == (scope or ""), among(mentions.c.entity, _spellings(naming))
    return query.where(notes.c.id == func.any(func.array(select(mentions.c.note_id).where(*theirs).scalar_subquery())))


def _rows_of(db: Connection, table: Any, note_ids: Sequence[str]) -> Sequence[Row[Any]]:
    query = select(table).where(among(table.c.note_id, note_ids))
    return db.execute(query.order_by(table.c.written_at.desc(), *table.primary_key)).all()


def _entity(named: Sequence[Row[Any]], count: int) -> Entity:
    """Under its usual name, and its usual kind of those that say something."""
    kinds = Counter(row.kind for row in named)
    kind = min(kinds, key=lambda kind: (kind in VAGUE_KINDS, -kinds[kind]))
    name = Counter(row.name for row in named).most_common(1)[0][0]
    return Entity(id=named[0].entity, name=name, kind=kind, notes=count)


def _edges(shown: set[str], named: Sequence[Row[Any]], stated: Sequence[Row[Any]]) -> list[Edge]:
    """Stated relations first, then `related_to` between entities that are only named together."""
    sources, by_note = defaultdict(list), defaultdict(list)
    for row in stated:
        sources[row.subject, row.relation, row.object].append(row.note_id)
    for row in named:
        by_note[row.note_id].append(row.entity)
    typed, telling = {frozenset((subject, other)) for subject, _, other in sources}, {row.note_id for row in stated}
    for note_id, together in by_note.items():
        for pair in combinations(together, 2) if len(together) <= MAX_TOGETHER and note_id not in telling else ():
            if frozenset(pair) not in typed:
                sources[pair[0], "related_to", pair[1]].append(note_id)
    edges = [edge for edge in sources if edge[0] in shown and edge[2] in shown]
    edges.sort(key=lambda edge: (edge[1] == "related_to", -len(sources[edge])))
    return [
        Edge(subject=edge[0], relation=edge[1], object=edge[2], notes=sources[edge][:NOTES_PER_EDGE])
        for edge in edges[: EDGES_PER_ENTITY * len(shown)]
    ]
