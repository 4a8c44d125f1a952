"""What the owner of a local stack holds because the home is theirs: the database's login, and two keys."""

from pathlib import Path

from gyrus_cli.login import team_url
from gyrus_cli.render.text import note
from gyrus_cli.stack import launcher, postgres, state
from gyrus_cli.stack.home import secret, write_private
from gyrus_shared.errors import BadInput, Unauthorized
from gyrus_shared.settings import settings


def owner_url() -> str:
    if named := settings().migration_database_url or settings().database_url:
        return named
    if team_url():
        cause = "GYRUS_URL is set" if settings().url else "You are signed in to a server"
        raise BadInput(f"{cause}: run this on that server, or set GYRUS_MIGRATION_DATABASE_URL.")
    launcher.ensure_running()
    return postgres.url(launcher.current_home(), postgres.OWNER)


def operator_key_file() -> Path | None:
    """None where there is no local stack, as in a container."""
    home = launcher.current_home()
    return home.path / "operator-key" if not team_url() and home.key_file.exists() else None


def operator_key() -> str:
    if (path := operator_key_file()) and path.exists():
        return path.read_text(encoding="utf-8").strip()
    raise Unauthorized("This needs an operator's key. Make one with `gyrus admin bootstrap`.")


def renew_key(refused: str) -> str:
    """A revoked key never comes back, but the home must stay usable: it gets another."""
    from gyrus_shared.database import as_owner
    from gyrus_shared.tenancy.keys import new_key
    from gyrus_shared.tenancy.owner import install_first_key

    home, url = launcher.current_home(), owner_url()
    with launcher.explained(home), state.locked(home.run / "launcher.lock"):
        if (key := secret(home.key_file, "gyr_")) == refused:  # or another command was quicker
            with as_owner(url, "replace the local stack's key") as db:
                install_first_key(db, key := new_key())
            write_private(home.key_file, f"{key}\n", durable=True)
            note(f"The local stack's key was revoked, so there is a new one in {home.key_file}.")
    return key
