"""Brings a database to this release's schema, as its owner."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from psycopg import sql
from sqlalchemy import Connection, text

from gyrus_shared.database import SERVICE_ROLE, as_owner, driver, parse_database_url
from gyrus_shared.errors import Conflict
from gyrus_shared.migrations.remasking import mask_stored_text
from gyrus_shared.settings import settings
from gyrus_shared.tenancy.owner import install_first_key


def migrate() -> None:
    """Apply the migrations, admit the services' login and make the first tenant: all of it, or nothing."""
    with as_owner(settings().migration_database_url or settings().database_url, "migrate the database") as db:
        db.execute(text("SELECT pg_advisory_xact_lock(hashtext('gyrus migrations'))"))
        # Give up rather than queue every query behind a migration that waits for a table.
        db.execute(text("SET LOCAL lock_timeout = '30s'"))
        upgrade(db)
        mask_stored_text(db)
        _admit_service_login(db)
        if key := settings().first_key:
            install_first_key(db, key)


def upgrade(db: Connection, revision: str = "head") -> None:
    config = Config(attributes={"connection": db})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    try:
        command.upgrade(config, revision)
    except CommandError as error:
        raise Conflict(f"The database was written by a newer Gyrus; upgrade this one. ({error})") from None


def _admit_service_login(db: Connection) -> None:
    service = parse_database_url(settings().database_url or settings().migration_database_url)
    login = service.username or db.scalar(text("SELECT session_user"))
    if not db.scalar(text("SELECT true FROM pg_roles WHERE rolname = :login"), {"login": login}):
        driver(db).execute(sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(login), service.password))
    if login != SERVICE_ROLE:
        driver(db).execute(sql.SQL("GRANT {} TO {}").format(sql.Identifier(SERVICE_ROLE), sql.Identifier(login)))
