"""Writes out a database's schema for reading: each table with all that belongs to it, and then the functions."""

from sqlalchemy import text

HEADING = """-- The schema that the migrations make, for reading only. They give the reasons.
-- `UPDATE_GOLDEN=1 pytest tests/shared/test_schema.py` writes this file.
"""

TABLES = """SELECT oid, relname FROM pg_class
    WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND relname <> 'alembic_version' ORDER BY 2"""
COLUMNS = """SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod),
        CASE WHEN attcollation = (SELECT oid FROM pg_collation WHERE collname = 'C') THEN 'COLLATE "C"' END,
        CASE WHEN attnotnull THEN 'NOT NULL' END, 'DEFAULT ' || pg_get_expr(adbin, adrelid, true),
        'GENERATED ' || CASE attidentity WHEN 'a' THEN 'ALWAYS' WHEN 'd' THEN 'BY DEFAULT' END || ' AS IDENTITY')
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = :table AND attnum > 0 AND NOT attisdropped ORDER BY attnum"""
CONSTRAINTS = """SELECT pg_get_constraintdef(oid, true) FROM pg_constraint
    WHERE conrelid = :table AND contype <> 'n' ORDER BY contype DESC, 1"""
INDEXES = """SELECT pg_get_indexdef(indexrelid, 0, true) FROM pg_index
    WHERE indrelid = :table AND indexrelid NOT IN (SELECT conindid FROM pg_constraint) ORDER BY 1"""
TRIGGERS = "SELECT pg_get_triggerdef(oid, true) FROM pg_trigger WHERE tgrelid = :table AND NOT tgisinternal ORDER BY 1"
POLICIES = """SELECT concat_ws(' ', 'CREATE POLICY', policyname, 'ON', tablename, 'AS', permissive, 'FOR', cmd,
        'USING ' || qual, 'WITH CHECK ' || with_check)
    FROM pg_policies WHERE tablename = (SELECT relname FROM pg_class WHERE oid = :table)
    ORDER BY permissive, policyname"""
PRIVILEGES = """SELECT 'GRANT ' || string_agg(privilege_type, ', ' ORDER BY privilege_type) || ' ON ' || relname
        || ' TO gyrus_service'
    FROM pg_class, aclexplode(relacl) WHERE oid = :table AND grantee = 'gyrus_service'::regrole GROUP BY relname"""
FUNCTIONS = """SELECT pg_get_functiondef(oid) FROM pg_proc
    WHERE pronamespace = 'public'::regnamespace AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
    ORDER BY proname, pronargs"""


def written_out(db):
    parts = [HEADING]
    for oid, name in db.execute(text(TABLES)).all():

        def listed(*queries, oid=oid):
            return [" ".join(row.split()) for query in queries for row in db.scalars(text(query), {"table": oid})]

        columns = ",\n    ".join(listed(COLUMNS, CONSTRAINTS))
        statements = [f"CREATE TABLE {name} (\n    {columns}\n)", *listed(INDEXES, TRIGGERS, POLICIES, PRIVILEGES)]
        parts.append("".join(f"{statement};\n" for statement in statements))
    for function in db.scalars(text(FUNCTIONS)):
        parts.append(function.replace("OR REPLACE FUNCTION public.", "FUNCTION ").rstrip() + ";\n")
    return "\n".join(parts)
