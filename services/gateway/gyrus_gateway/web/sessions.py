"""Sessions and one-time links. Each stands for a key, and only a hash of its secret is stored."""

import secrets
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import Boolean, Column, DateTime, Integer, LargeBinary, Table, delete, func, insert, select

from gyrus_shared.database import look_up, transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables import metadata
from gyrus_shared.tenancy.keys import key_digest

SESSION_LIFE = timedelta(days=7)
LINK_LIFE = timedelta(minutes=5)
MAX_PER_KEY = 50  # of sessions, and of links; one more ends the oldest

sessions = Table(
    "sessions",
    metadata,
    Column("digest", LargeBinary, primary_key=True),
    Column("tenant_id", Integer),
    Column("key_id", Integer),
    Column("is_link", Boolean),
    Column("expires_at", DateTime(timezone=True)),
)


class BrowserSession(NamedTuple):
    """A secret in two halves, of which neither is of use alone.

    Scripts cannot read the cookie, but a browser sends it to every port of the host, and with requests that other pages
    make. The proof is sent only by the app's own script, from storage that belongs to one origin.
    """

    cookie: str
    proof: str

    @property
    def digest(self) -> bytes:
        return key_digest(f"{self.cookie} {self.proof}")


def start_session(caller: Caller) -> BrowserSession:
    session = BrowserSession(secrets.token_urlsafe(32), secrets.token_urlsafe(32))
    _store(caller, session.digest, is_link=False)
    return session


def key_of_session(session: BrowserSession) -> bytes | None:
    found = look_up(select(func.find_session(session.digest)))
    return found[0] if found else None


def end_session(session: BrowserSession) -> None:
    look_up(select(func.end_session(session.digest, False)))


def make_link(caller: Caller) -> str:
    token = secrets.token_urlsafe(32)
    _store(caller, key_digest(token), is_link=True)
    return token


def spend_link(token: str) -> bytes | None:
    """The digest of the key that made it, for the first to ask."""
    found = look_up(select(func.end_session(key_digest(token), True)))
    return found[0] if found else None


def _store(caller: Caller, digest: bytes, *, is_link: bool) -> None:
    row, expiry = sessions.c, func.now() + (LINK_LIFE if is_link else SESSION_LIFE)
    alike = select(row.digest).where(row.key_id == caller.key_id, row.is_link == is_link)
    surplus = alike.order_by(row.expires_at.desc()).offset(MAX_PER_KEY - 1)
    with transaction(caller) as db:
        db.execute(delete(sessions).where((row.expires_at < func.now()) | row.digest.in_(surplus)))
        db.execute(insert(sessions).values(digest=digest, key_id=caller.key_id, is_link=is_link, expires_at=expiry))
