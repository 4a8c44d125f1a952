"""The time as a tenant's memory knows it: Postgres's, so that every worker agrees, unless a simulation has set one."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from gyrus_memory.tables import memory_states

_NOW = select(func.coalesce(select(memory_states.c.clock).scalar_subquery(), func.clock_timestamp()))


def now_in(db: Connection) -> datetime:
    now: datetime = db.execute(_NOW).scalar_one()
    return now
