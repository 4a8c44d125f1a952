"""Asks the provider again about everyone who has signed in, so that a leaver loses access."""

from datetime import timedelta

import structlog
from prometheus_client import Counter
from sqlalchemy import func, select

from gyrus_gateway.identity.people import confirm, seal_tokens, sealed_for, sign_out_everywhere
from gyrus_gateway.identity.provider import GrantRevoked, IdentityProvider, Tokens
from gyrus_gateway.identity.rights import update_rights
from gyrus_gateway.identity.setup import identity_providers
from gyrus_gateway.tenancy.keyring import lock_keys
from gyrus_shared.database import look_up, transaction
from gyrus_shared.errors import GyrusError
from gyrus_shared.sealing import unseal
from gyrus_shared.tables.identities import identities

log = structlog.get_logger()

CHECKS = Counter("gyrus_identity_checks", "Times that the identity provider was asked about a member", ["outcome"])

RETRY_AFTER = timedelta(minutes=5)


def check_identities() -> None:
    """Those that are due. Each is claimed by one gateway."""
    provider = identity_providers()[0]
    claim = select(func.claim_identity_check(provider.issuer, RETRY_AFTER).table_valued("tenant_id", "id"))
    while due := look_up(claim):
        try:
            CHECKS.labels(_check(provider, due.tenant_id, due.id)).inc()
        except GyrusError as error:  # if this lasts, their rights run out
            CHECKS.labels("failed").inc()
            log.warning("identity not checked", tenant=due.tenant_id, identity=due.id, cause=str(error))


def _check(provider: IdentityProvider, tenant_id: int, identity_id: int) -> str:
    this = identities.c.id == identity_id
    with transaction(tenant_id) as db:
        identity = db.execute(select(identities).where(this)).first()
    if not (identity and (sealed := identity.sealed)):
        return "superseded"
    try:
        tokens = Tokens.model_validate_json(unseal(sealed, tenant_id, sealed_for(identity.subject)))
        tokens = provider.renew(tokens)
        with transaction(tenant_id) as db:  # at once, because the provider may have spent the old refresh token
            renewed = seal_tokens(tokens, tenant_id, identity.subject)
            db.execute(identities.update().where(this, identities.c.sealed == sealed).values(sealed=renewed))
        sealed, person = renewed, provider.describe(tokens)
    except GrantRevoked:
        person = None
    with transaction(tenant_id) as db:
        lock_keys(db, tenant_id)
        if db.scalar(select(identities.c.sealed).where(this)) != sealed:  # they have signed in meanwhile
            return "superseded"
        if person and person.subject == identity.subject:
            confirm(db, tenant_id, person, tokens)
            return "confirmed"
        db.execute(identities.update().where(this).values(confirmed_until=func.now(), sealed=None, check_at=None))
        update_rights(db, this)
        sign_out_everywhere(db, identity.member_id)
        return "ended"
