"""What a migration calls to put a new table or function under the rules of tenancy."""

from alembic import op


def isolate(*tables: str, privileges: str = "SELECT, INSERT, UPDATE, DELETE") -> None:
    """Opens them to the services, each row to its own tenant alone."""
    for table in tables:
        op.execute(f"""
            ALTER TABLE {table} ENABLE ROW LEVEL SECURITY;
            CREATE POLICY tenant ON {table} USING (tenant_id = (SELECT current_tenant()));
            GRANT {privileges} ON {table} TO gyrus_service""")


def limit_to_granted(*tables: str) -> None:
    """Hides the rows of repositories that the caller was not granted."""
    for table in tables:
        op.execute(f"""
            CREATE POLICY granted ON {table} AS RESTRICTIVE
                USING (coalesce(repo_id = ANY ((SELECT granted_repos())::integer[]), true))""")


def allow_crossing(*functions: str) -> None:
    """Lets the services, and nobody else, call `SECURITY DEFINER` functions, which see every tenant."""
    names = ", ".join(functions)
    op.execute(f"REVOKE ALL ON FUNCTION {names} FROM PUBLIC; GRANT EXECUTE ON FUNCTION {names} TO gyrus_service")
