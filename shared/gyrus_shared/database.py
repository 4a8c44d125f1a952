"""The one way into Postgres: a transaction that can see and write one tenant's rows."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    NullPool,
    Row,
    any_,
    create_engine,
    event,
    exc,
    literal,
    make_url,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_shared.errors import BadInput, GyrusError, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.settings import settings

SERVICE_ROLE = "gyrus_service"
_REFUSAL = "GY"  # the SQL function `refuse` raises this class of SQLSTATE, followed by an HTTP status


def parse_database_url(url: str | None) -> URL:
    if not url:
        raise BadInput("GYRUS_DATABASE_URL is not set.")
    try:
        return make_url(url).set(drivername="postgresql+psycopg")
    except (exc.ArgumentError, ValueError):
        raise BadInput("The database URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.") from None


@functools.cache
def _engine() -> Engine:
    return _service_engine(max_overflow=12, pool_pre_ping=True)


@functools.cache
def _statement_engine() -> Engine:
    return _service_engine(max_overflow=0, isolation_level="AUTOCOMMIT")


def _service_engine(**options: Any) -> Engine:
    engine = create_engine(
        parse_database_url(settings().database_url),
        pool_size=4,
        pool_timeout=10,
        hide_parameters=True,  # errors are logged, and parameters hold source text
        # A prepared statement would keep the plan that it got while a repository's tables were still empty.
        connect_args={"connect_timeout": 5, "prepare_threshold": None},
        **options,
    )
    event.listen(engine, "connect", _become_service_role)
    return engine


def _become_service_role(connection: psycopg.Connection[Any], _record: object) -> None:
    # Row-level security then holds even if the URL names the owner or a superuser.
    try:
        connection.execute(f"SET ROLE {SERVICE_ROLE}; SET TIME ZONE 'UTC'; SET jit = off")
    except (psycopg.DataError, psycopg.ProgrammingError):
        connection.close()
        raise Unavailable("The database is not set up for this login. Run `gyrus admin migrate`.") from None
    connection.commit()


@contextmanager
def transaction(who: Caller | int | None, *, read_only: bool = False) -> Iterator[Connection]:
    """Sees what a caller may, or all of one tenant's rows, or with None no rows at all.

    Commits on success. A read-only one sees a single moment of the index.
    """
    with _explained(), _engine().begin() as db:
        if read_only:
            db.execute(text("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"))
        if who is not None:
            _act_for(db, Caller(tenant_id=who) if isinstance(who, int) else who)
        yield db


def look_up(query: Executable) -> Row[Any] | None:
    """The first row of a query that needs no tenant, in one round trip where a transaction takes four."""

    def attempt() -> Row[Any] | None:
        with _statement_engine().connect() as db:
            return db.execute(query).first()

    with _explained():
        try:
            return attempt()
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            return attempt()  # nothing pinged the connection, so it may date from before a restart


@contextmanager
def as_owner(url: str | None, doing: str) -> Iterator[Connection]:
    """A transaction of the database's owner, whom no policy binds. No service has that login."""
    engine = create_engine(parse_database_url(url), poolclass=NullPool, connect_args={"connect_timeout": 10})
    try:
        with engine.begin() as db:
            yield db
    except exc.DBAPIError as error:
        raise Unavailable(f"Cannot {doing}: {' '.join(str(error.orig).split())}") from None


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except exc.TimeoutError as error:
        raise Unavailable("Postgres is too busy to give a connection. Try again shortly.") from error
    except (exc.DBAPIError, psycopg.Error) as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, psycopg.Error) and (state := cause.sqlstate or "").startswith(_REFUSAL):
            raise GyrusError.with_status(int(state.removeprefix(_REFUSAL)), cause.diag.message_primary or "") from None
        if not _is_outage(cause):
            raise
        raise Unavailable("Postgres is not answering. Try again shortly; `gyrus doctor` checks it.") from error


def _act_for(db: Connection, caller: Caller) -> None:
    """Sets what the row-level policies read."""
    repos = "" if caller.repo_ids is None else "{" + ",".join(map(str, caller.repo_ids)) + "}"
    assign = """SELECT set_config('gyrus.tenant', :tenant, true), set_config('gyrus.member', :member, true),
        set_config('gyrus.repos', :repos, true)"""
    db.execute(text(assign), {"tenant": str(caller.tenant_id), "member": str(caller.member_id or ""), "repos": repos})


def _is_outage(error: object) -> bool:
    """A lost connection or a server going down, as opposed to a statement that went past some limit."""
    if not isinstance(error, psycopg.OperationalError):
        return False
    return error.sqlstate is None or error.sqlstate.startswith(("08", "57P", "53300"))


def among(column: Column[Any], values: Iterable[object]) -> ColumnElement[bool]:
    """`column IN values` as one array parameter, which has no limit of length."""
    return column == any_(literal(list(values), ARRAY(column.type)))


def driver(db: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection behind a transaction, for what SQLAlchemy does not offer."""
    connection = db.connection.driver_connection
    assert isinstance(connection, psycopg.Connection)
    return connection


def fetch_binary(db: Connection, query: str, parameters: Sequence[object]) -> list[Any]:
    """Rows in Postgres's binary format and as plain tuples: several times faster for tens of thousands."""
    return driver(db).execute(query.encode(), parameters, binary=True).fetchall()
