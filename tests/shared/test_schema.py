"""Every service's tables: that they are guarded, declared, and reached by an upgrade."""

import importlib
import os

from sqlalchemy import Table, inspect, text

from gyrus_shared import migrations
from gyrus_shared.tenancy.keys import key_digest, new_key
from gyrus_shared.tenancy.owner import install_first_key
from tests.clients import engine_for
from tests.gateway.access.steps import as_owner, tenant_tables
from tests.harness import CHECKOUT
from tests.shared.schema import written_out

OF_NO_TENANT = {"alembic_version", "operator_keys", "operator_entries", "spent_first_keys"}


def declared_tables():
    found = {}
    for package in (*CHECKOUT.glob("services/*/gyrus_*"), CHECKOUT / "shared/gyrus_shared"):
        for source in package.rglob("*.py"):
            if "Table(" in (code := source.read_text()) or "_table(" in code:
                module = importlib.import_module(".".join(source.relative_to(package.parent).with_suffix("").parts))
                found |= {each.name: each for each in vars(module).values() if isinstance(each, Table)}
    return found


def test_the_tables_in_the_code_are_those_that_the_migrations_make(stack):
    tables = declared_tables()
    with engine_for(stack.owner_database_url).begin() as db:
        actual = inspect(db)
        assert set(actual.get_table_names()) - {"alembic_version"} == set(tables)
        for name, table in tables.items():
            columns = {column["name"]: column["type"].compile(db.dialect) for column in actual.get_columns(name)}
            declared = {column.name: column.type.compile(db.dialect) for column in table.columns}
            assert {column: kind.replace(' COLLATE "C"', "") for column, kind in columns.items()} == declared, name


def test_the_schema_for_reading_is_the_one_that_the_migrations_make(stack):
    page = CHECKOUT / "shared/gyrus_shared/migrations/schema.sql"
    with engine_for(stack.owner_database_url).begin() as db:
        actual = written_out(db)
    if os.environ.get("UPDATE_GOLDEN"):
        page.write_text(actual)
    assert page.read_text() == actual


def test_every_table_is_a_tenants_or_closed_to_the_services(stack):
    may = "has_table_privilege('gyrus_service', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"
    relations = f"""SELECT relname, relrowsecurity, {may} FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')"""
    guarded = {name: is_guarded for name, is_guarded, is_open in as_owner(stack, relations) if is_open}
    assert guarded == dict.fromkeys([*tenant_tables(stack), "tenants"], True)
    assert OF_NO_TENANT.isdisjoint(guarded)

    # Permissive policies add up, so a second one would be a way round the first.
    policies = "SELECT tablename, cmd, qual, with_check FROM pg_policies WHERE permissive = 'PERMISSIVE'"
    own_rows = "(tenant_id = ( SELECT current_tenant() AS current_tenant))"
    assert sorted(each for each in map(tuple, as_owner(stack, policies)) if each[0] != "tenants") == [
        (table, "ALL", own_rows, None) for table in tenant_tables(stack)
    ]


def test_every_table_goes_with_its_tenant(stack):
    cascading = """WITH RECURSIVE goes AS (
            SELECT 'tenants'::regclass::oid AS id
            UNION SELECT conrelid FROM pg_constraint JOIN goes ON confrelid = id WHERE confdeltype = 'c'
        ) SELECT id::regclass::text FROM goes"""
    assert {name for (name,) in as_owner(stack, cascading)} == {*tenant_tables(stack), "tenants"}


def test_a_function_that_crosses_tenants_is_not_public_and_cannot_be_redirected(stack):
    loose = """SELECT proname FROM pg_proc WHERE prosecdef AND pronamespace = 'public'::regnamespace
        AND (has_function_privilege('public', oid, 'EXECUTE') OR prosqlbody IS NULL AND proconfig IS NULL)"""
    assert as_owner(stack, loose) == []


def test_a_first_key_that_was_revoked_or_deleted_stays_so(database):
    one, two, three = new_key(), new_key(), new_key()
    with engine_for(database).begin() as db:
        migrations.upgrade(db)

        def working_after(key):
            install_first_key(db, key)
            find = text("SELECT key_id FROM find_api_key(:digest)")
            return [each for each in (one, two, three) if db.scalar(find, {"digest": key_digest(each)})]

        assert working_after(one) == [one]
        assert working_after(two) == [two]
        assert working_after(one) == [one]
        db.execute(text("UPDATE api_keys SET revoked_at = now()"))
        assert working_after(one) == []
        assert working_after(two) == [two]
        assert working_after(one) == [two]
        db.execute(text("UPDATE tenants SET deleted_at = now(); SELECT drop_deleted_tenant(deleted_tenants())"))
        assert working_after(one) == []
        assert working_after(two) == []
        assert working_after(three) == [three]
