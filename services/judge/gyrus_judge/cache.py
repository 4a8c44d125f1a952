"""Answers by tenant, content and answering model, and the questions that a firewall blocked, all under digests."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Column, Connection, DateTime, Integer, LargeBinary, MetaData, Table, Text, func, select, tuple_

from gyrus_judge.packing import Item
from gyrus_shared.database import among
from gyrus_shared.messages.judge import Answer

LIFETIME = timedelta(days=30)
MAX_ROWS = 1_000_000  # for each tenant

judge_answers = Table(
    "judge_answers",
    MetaData(),
    Column("tenant_id", Integer, primary_key=True),
    Column("digest", LargeBinary, primary_key=True),
    Column("source", Text, primary_key=True),  # the model that answered, or the endpoint that blocked
    Column("answer", Text),  # null if blocked
    Column("created_at", DateTime(timezone=True)),
)
_row = judge_answers.c


@dataclass(frozen=True)
class Known:
    answers: Mapping[str, Mapping[Item, Answer]]  # by model
    blocked: Collection[Item]


def find(db: Connection, endpoint: str, items: Collection[Item]) -> Known:
    by_digest = {digest: item for item in items for digest in (item.digest, item.question_digest)}
    fresh = func.now() - _row.created_at < LIFETIME  # in this form it cannot lure the planner off the primary key
    query = select(_row.digest, _row.source, _row.answer).where(among(_row.digest, by_digest), fresh)
    answers: dict[str, dict[Item, Answer]] = defaultdict(dict)
    blocked = set()
    for digest, source, answer in db.execute(query):
        if answer is not None:
            answers[source][by_digest[digest]] = Answer.model_validate_json(answer)
        elif source == endpoint:
            blocked.add(by_digest[digest])
    return Known(dict(answers), blocked)


def store(db: Connection, endpoint: str, learnt: Known) -> None:
    rows: list[tuple[bytes, str, str | None]] = [(item.question_digest, endpoint, None) for item in learnt.blocked]
    for model, answers in learnt.answers.items():
        rows += [(item.digest, model, each.model_dump_json(exclude_defaults=True)) for item, each in answers.items()]
    if not rows:
        return
    # In one order, so that two calls with the same questions cannot deadlock.
    columns = [*map(list, zip(*sorted(rows), strict=True))]
    db.exec_driver_sql(
        """INSERT INTO judge_answers (digest, source, answer) SELECT * FROM unnest(%s::bytea[], %s::text[], %s::text[])
        ON CONFLICT (tenant_id, digest, source) DO UPDATE SET answer = excluded.answer, created_at = now()""",
        tuple(columns),
    )


def prune(db: Connection, max_rows: int = MAX_ROWS) -> None:
    """Drop the tenant's expired rows, and its oldest past `max_rows`."""
    first_too_many = select(_row.created_at).order_by(_row.created_at.desc()).offset(max_rows).limit(1).correlate(None)
    cutoff = func.greatest(func.now() - LIFETIME, first_too_many.scalar_subquery())
    old = select(_row.digest, _row.source).where(_row.created_at <= cutoff).with_for_update(skip_locked=True)
    db.execute(judge_answers.delete().where(tuple_(_row.digest, _row.source).in_(old.correlate(None))))
