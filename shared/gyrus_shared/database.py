"""The one way into Postgres: a transaction that can see and write one tenant's rows."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import psycopg
from psycopg import sql
from sqlalchemy import (
    URL,
    Column,
    ColumnElement,
    Connection,
    Engine,
    Executable,
    NullPool,
    Result,
    Row,
    any_,
    create_engine,
    event,
    exc,
    literal,
    make_url,
)
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_shared.disk import DiskFull, require_disk_space
from gyrus_shared.errors import BadInput, GyrusError, NotFound, Unavailable
from gyrus_shared.messages.calls import Caller
from gyrus_shared.settings import settings
from gyrus_shared.watched_connections import WatchedServer

Statement = TypeVar("Statement", bound=Executable)

SERVICE_ROLE = "gyrus_service"
# A host that has died resets no connection, and the kernel alone would wait a quarter of an hour for it.
_NOTICING_SILENCE = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 2, "tcp_user_timeout": 20_000}
_REFUSAL = "GY"  # the SQL function `refuse` raises this class of SQLSTATE, followed by an HTTP status


class Deadlock(Unavailable):
    """Postgres rolled the transaction back so that another could go on."""


def parse_database_url(url: str | None) -> URL:
    if not url:
        raise BadInput("GYRUS_DATABASE_URL is not set.")
    try:
        return make_url(url).set(drivername="postgresql+psycopg")
    except (exc.ArgumentError, ValueError):
        raise BadInput("The database URL must look like postgresql://USER:PASSWORD@HOST/DATABASE.") from None


@functools.cache
def _engine() -> Engine:
    engine = create_engine(
        parse_database_url(settings().database_url),
        isolation_level="AUTOCOMMIT",  # `transaction` sends its own BEGIN
        pool_size=10,  # opened as needed. Those of the overflow are opened and closed for each use
        max_overflow=10,
        pool_timeout=10,
        pool_use_lifo=True,
        hide_parameters=True,  # errors are logged, and parameters hold source text
        connect_args={"prepare_threshold": sys.maxsize, **_NOTICING_SILENCE},  # so only `prepared` ones are
    )
    server = WatchedServer()
    event.listen(engine, "do_connect", lambda _dialect, _record, _args, parameters: server.connect(parameters))
    event.listen(engine, "connect", _become_service_role)
    event.listen(engine, "checkout", lambda *_: server.fail_if_frozen())
    event.listen(engine, "do_execute", _execute_if_prepared)
    return engine


def prepared(statement: Statement) -> Statement:
    """Postgres plans it once for each connection, which for a simple query is most of the work.

    It is only for small tables: a plan that was made while a table was empty may stay in use when it is large.
    """
    return statement.execution_options(prepare=True)


def _execute_if_prepared(cursor: psycopg.Cursor[Any], statement: str, parameters: Any, context: Any) -> bool:
    """True tells SQLAlchemy that it has been run."""
    if is_prepared := bool(context and context.execution_options.get("prepare")):
        cursor.execute(statement.encode(), parameters, prepare=True)
    return is_prepared


def _become_service_role(connection: psycopg.Connection[Any], _record: object) -> None:
    # Row-level security then holds even if the URL names the owner or a superuser.
    try:
        connection.execute(f"SET ROLE {SERVICE_ROLE}; SET TIME ZONE 'UTC'; SET jit = off")
    except (psycopg.DataError, psycopg.ProgrammingError):
        connection.close()
        raise Unavailable("The database is not set up for this login. Run `gyrus admin migrate`.") from None


@contextmanager
def transaction(who: Caller | int | None, *, read_only: bool = False) -> Iterator[Connection]:
    """Sees what a caller may, or all of one tenant's rows, or with None no rows at all.

    Commits on success. A read-only one sees a single moment of the index.
    """
    opening = ["BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY" if read_only else "BEGIN"]
    if who is not None:
        opening += _policy_settings(Caller(tenant_id=who) if isinstance(who, int) else who)
    with _connected(lambda db: db.exec_driver_sql("; ".join(opening))) as (db, _):
        yield db
        db.commit()


def look_up(query: Executable) -> Row[Any] | None:
    """The first row of a query that needs no tenant, in one round trip where a transaction takes three."""
    with _connected(lambda db: db.execute(query)) as (_, result):
        return result.first()


def notifications(channel: str) -> Iterator[str]:
    """What is sent to a channel from now on. It waits on a connection of its own, outside the pool."""
    with _explained():
        pooled = _engine().raw_connection()
        connection = pooled.driver_connection
        assert isinstance(connection, psycopg.Connection)
        pooled.detach()
        with connection:
            connection.execute(sql.SQL("LISTEN {}").format(sql.Identifier(channel)))
            for notification in connection.notifies():
                yield notification.payload


@contextmanager
def _connected(first: Callable[[Connection], Result[Any]]) -> Iterator[tuple[Connection, Result[Any]]]:
    """The first statement doubles as the test of a pooled connection, which may date from before a restart."""
    with _explained(), _engine().connect() as db:
        try:
            result = first(db)
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            db.rollback()
            result = first(db)
        yield db, result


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
        if isinstance(cause, psycopg.errors.ForeignKeyViolation) and "repo_id" in (cause.diag.constraint_name or ""):
            raise NotFound("The repository has just been removed.") from error
        if isinstance(cause, psycopg.errors.DiskFull):
            raise DiskFull("the database") from error
        if isinstance(cause, psycopg.errors.DeadlockDetected):
            raise Deadlock("That clashed with another change, and nothing was done. Try again.") from error
        if not _is_outage(cause):
            raise
        require_disk_space()  # which is the usual reason for Postgres to stop
        raise Unavailable("Postgres is not answering. Try again shortly; `gyrus doctor` checks it.") from error


def _policy_settings(caller: Caller) -> list[str]:
    """What the row-level policies read. Statements that share a round trip take no parameters; these are integers."""
    repos = "" if caller.repo_ids is None else "{" + ",".join(f"{each:d}" for each in caller.repo_ids) + "}"
    member = f"{caller.member_id:d}" if caller.member_id else ""
    values = {"tenant": f"{caller.tenant_id:d}", "member": member, "repos": repos}
    return [f"SET LOCAL gyrus.{name} = '{value}'" for name, value in values.items()]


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


def for_any_repo(query: str) -> str:
    """Hides the repository's id from the planner, which then plans for an average repository.

    Otherwise it assumes that one missing from its statistics is empty, and scans all its rows at each step of a join.
    """
    return query.replace("repo_id = %s", "repo_id = (SELECT %s::integer)")


def fetch_binary(db: Connection, query: str, parameters: Sequence[object], *, prepare: bool = False) -> list[Any]:
    """Rows in Postgres's binary format and as plain tuples: several times faster for tens of thousands."""
    return driver(db).execute(for_any_repo(query).encode(), parameters, binary=True, prepare=prepare).fetchall()
