"""Inserting many rows at once."""

from collections.abc import Iterable, Sequence

from psycopg import sql
from sqlalchemy import Connection, Table

from gyrus_shared.database import driver


def insert_rows(
    db: Connection, table: Table, repo_id: int, columns: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Rows that are already there are left alone.

    COPY is much the fastest way in, but Postgres refuses it on a table with row-level security. So rows are copied
    to a temporary table, and the policy checks them on their way from there.
    """
    names = {
        "table": sql.Identifier(table.name),
        "staging": sql.Identifier(f"staged_{table.name}"),
        "columns": sql.SQL(", ").join(map(sql.Identifier, columns)),
        "repo": repo_id,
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
                "INSERT INTO {table} (repo_id, {columns}) SELECT {repo}, * FROM {staging} ON CONFLICT DO NOTHING;"
                "DROP TABLE {staging}"
            )
        )
