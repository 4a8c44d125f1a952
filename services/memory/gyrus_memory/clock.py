"""The time as a tenant's memory knows it: Postgres's, so that every worker agrees, unless a simulation has set one."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from gyrus_memory.tables import memory_states


def now_in(db: Connection) -> datetime:
    simulated = select(memory_states.c.clock).scalar_subquery()
    now: datetime = db.execute(select(func.coalesce(simulated, func.clock_timestamp()))).scalar_one()
    return now
