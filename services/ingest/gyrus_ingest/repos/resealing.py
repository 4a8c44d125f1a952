"""Finishes a rotation of GYRUS_SECRET_KEY: what an older key sealed is sealed again with the first."""

from contextlib import suppress

import structlog
from prometheus_client import Gauge
from sqlalchemy import func, select

from gyrus_shared.database import transaction
from gyrus_shared.errors import Conflict
from gyrus_shared.sealing import seal, sealing_key_id, unseal
from gyrus_shared.tables.forges import git_credentials, webhooks

log = structlog.get_logger()

UNREADABLE = Gauge("gyrus_unreadable_secrets", "Stored secrets that no key in GYRUS_SECRET_KEY opens")

_PURPOSES = (git_credentials.c.url, webhooks.c.id)  # of each table with secrets, the column that they are sealed for


def reseal() -> None:
    try:
        key_id = sealing_key_id()
    except Conflict:  # a server needs no key until it stores a secret
        return
    with transaction(None) as db:
        tenant_ids = db.scalars(select(func.tenants_to_reseal(key_id))).all()
    outcomes = [_reseal_tenant(tenant_id, key_id) for tenant_id in tenant_ids]
    resealed, unreadable = sum(done for done, _ in outcomes), sum(left for _, left in outcomes)
    UNREADABLE.set(unreadable)
    if resealed:
        log.info("secrets resealed", resealed=resealed, unreadable=unreadable)


def _reseal_tenant(tenant_id: int, key_id: bytes) -> tuple[int, int]:
    """How many were sealed again, and how many could not be opened."""
    found = done = 0
    with transaction(tenant_id) as db:
        for column in _PURPOSES:
            table = column.table
            stale = select(table.c.id, column, table.c.sealed).where(
                func.substr(table.c.sealed, 1, len(key_id)) != key_id
            )
            for row_id, purpose, sealed in db.execute(stale.with_for_update()).all():
                found += 1
                with suppress(Conflict):
                    again = seal(unseal(sealed, tenant_id, purpose), tenant_id, purpose)
                    done += db.execute(table.update().where(table.c.id == row_id).values(sealed=again)).rowcount
    return done, found - done
