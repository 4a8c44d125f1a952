"""Brings a database to this release's schema, as its owner."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from psycopg import sql
from sqlalchemy import Connection, NullPool, create_engine, select, text
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.exc import DBAPIError

from gyrus_shared.database import SERVICE_ROLE, driver, parse_database_url
from gyrus_shared.errors import BadInput, Conflict, Unavailable
from gyrus_shared.settings import settings
from gyrus_shared.tenancy.keys import MIN_KEY_LENGTH, key_digest
from gyrus_shared.tenancy.tables import api_keys, members, tenants

FIRST_TENANT = "local"
FIRST_MEMBER = "owner"


def migrate() -> None:
    """Apply the migrations, admit the services' login and make the first tenant: all of it, or nothing."""
    owner = parse_database_url(settings().migration_database_url or settings().database_url)
    engine = create_engine(owner, poolclass=NullPool, connect_args={"connect_timeout": 10})
    try:
        with engine.begin() as db:
            db.execute(text("SELECT pg_advisory_xact_lock(hashtext('gyrus migrations'))"))
            # Give up rather than queue every query behind a migration that waits for a table.
            db.execute(text("SET LOCAL lock_timeout = '30s'"))
            _upgrade(db)
            _admit_service_login(db)
            if key := settings().first_key:
                _make_first_tenant(db, key)
    except DBAPIError as error:
        raise Unavailable(f"Cannot migrate the database: {' '.join(str(error.orig).split())}") from None


def _upgrade(db: Connection) -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise Conflict(f"The database was written by a newer Gyrus; upgrade this one. ({error})") from None


def _admit_service_login(db: Connection) -> None:
    service = parse_database_url(settings().database_url or settings().migration_database_url)
    login = service.username or db.scalar(text("SELECT session_user"))
    if not db.scalar(text("SELECT true FROM pg_roles WHERE rolname = :login"), {"login": login}):
        driver(db).execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(login), service.password))
    if login != SERVICE_ROLE:
        driver(db).execute(sql.SQL("GRANT {} TO {}").format(sql.Identifier(SERVICE_ROLE), sql.Identifier(login)))


def _make_first_tenant(db: Connection, key: str) -> None:
    if len(key) < MIN_KEY_LENGTH:
        raise BadInput(f"GYRUS_FIRST_KEY must be at least {MIN_KEY_LENGTH} random characters.")
    db.execute(insert(tenants).values(name=FIRST_TENANT).on_conflict_do_nothing())
    tenant = db.scalar(select(tenants.c.id).where(tenants.c.name == FIRST_TENANT))
    # There is one first key, so that changing the setting also retires the old one.
    first = (api_keys.c.tenant_id == tenant) & (api_keys.c.label == "first")
    db.execute(api_keys.delete().where(first, api_keys.c.digest != key_digest(key)))
    db.execute(insert(members).values(tenant_id=tenant, name=FIRST_MEMBER).on_conflict_do_nothing())
    member = db.scalar(select(members.c.id).where(members.c.tenant_id == tenant, members.c.name == FIRST_MEMBER))
    row = {"tenant_id": tenant, "member_id": member, "digest": key_digest(key), "label": "first", "role": "admin"}
    db.execute(insert(api_keys).values(row).on_conflict_do_nothing())
