"""Inserting many rows at once."""

from collections.abc import Iterable, Sequence

from psycopg import sql
from sqlalchemy import Connection, Table

from gyrus_shared.database import driver


def insert_rows(
    db: Connection,
    table: Table,
    repo_id: int,
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    replacing: Sequence[str] = (),
) -> None:
    """Rows that are already there are left alone, but for the columns in `replacing`.

    COPY is much the fastest way in, but Postgres refuses it on a table with row-level security. So rows are copied
    to a temporary table, and the policy checks them on their way from there.
    """
    names = {
        "table": sql.Identifier(table.name),
        "staging": sql.Identifier(f"staged_{table.name}"),
        "columns": sql.SQL(", ").join(map(sql.Identifier, columns)),
        "repo": repo_id,
        "on_conflict": _replacement(table, replacing) if replacing else sql.SQL("DO NOTHING"),
    }

    def statement(template: str) -> sql.Composed:
        return sql.SQL(template).format(**names)

    with driver(db).cursor() as cursor:
        cursor.execute(statement("CREATE TEMP TABLE {staging} AS SELECT {columns} FROM {table} WITH NO DATA"))
        cursor.execute(statement("SELECT * FROM {staging}"))
        types = [column.type_code for column in cursor.description or ()]
        with cursor.copy(statement("COPY {staging} FROM STDIN (FORMAT BINARY)")) as copy:
            copy.set_types(types)
            for row in rows:
                copy.write_row(row)
        cursor.execute(
            statement(
                "INSERT INTO {table} (repo_id, {columns}) SELECT {repo}, * FROM {staging} ON CONFLICT {on_conflict};"
                "DROP TABLE {staging}"
            )
        )


def _replacement(table: Table, columns: Sequence[str]) -> sql.Composed:
    def listed(names: Iterable[str], *owner: str) -> sql.Composed:
        return sql.SQL(", ").join(sql.Identifier(*owner, name) for name in names)

    return sql.SQL(
        "({key}) DO UPDATE SET ({columns}) = ROW({new}) WHERE ROW({old}) IS DISTINCT FROM ROW({new})"
    ).format(
        key=listed(column.name for column in table.primary_key),
        columns=listed(columns),
        old=listed(columns, table.name),
        new=listed(columns, "excluded"),
    )
