"""What the tests of rights from a forge have in common."""

from tests.gateway.access.steps import as_owner, as_signed_in
from tests.harness import eventually
from tests.ingest.forges.steps import add_organisation, forget, settled

RIGHTS = "/api/organisations/acme/rights"


def follow(tenant, forge, **options):
    """Adds the organisation, and lets its forge decide."""
    add_organisation(tenant, forge, kind=forge.kind, **options)
    settled(tenant)
    return read(tenant)


def read(tenant):
    """Has teams and collaborators read now, whatever has been spent, and gives the state afterwards."""
    refill(tenant)
    tenant.post(RIGHTS)
    due = "SELECT id FROM jobs WHERE tenant_id = :id AND lane = 'rights' AND due_at <= now()"
    eventually(lambda: refill(tenant) or not as_owner(tenant.stack, due, id=tenant.id))
    return tenant.get(RIGHTS)


def refill(tenant):
    for queue in ("rights", "collaborators"):
        forget(tenant, f"gyrus:{queue}:{tenant.id}:*")


def member_with_account(tenant, issuer, account_id, role="read", repos=()):
    """The sign-in key of the member `memberN`, admitted with this role and these repositories."""
    member = as_signed_in(tenant.member(f"member{account_id}", role, None if repos is None else list(repos)))
    add = "INSERT INTO identities (tenant_id, member_id, issuer, subject, name) VALUES (:id, :member, :issuer, :n, :n)"
    as_owner(tenant.stack, add, id=tenant.id, member=member.member_id, issuer=issuer, n=str(account_id))
    return member


def let_pass(tenant, span):
    """For what has been read."""
    for table in ("forge_rights", "forge_grants"):
        update = f"UPDATE {table} SET valid_until = valid_until - CAST(:span AS interval) WHERE tenant_id = :id"
        as_owner(tenant.stack, update, id=tenant.id, span=span)


def let_jobs_wait(tenant, span):
    """As if that much time had gone by for the readings that are to come, and with no cue."""
    refill(tenant)
    for table, ours in (("collaborator_lists", "true"), ("jobs", "lane = 'rights'")):
        update = f"UPDATE {table} SET due_at = due_at - CAST(:span AS interval) WHERE tenant_id = :id AND {ours}"
        as_owner(tenant.stack, update, id=tenant.id, span=span)
