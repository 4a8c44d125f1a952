"""What the tests of access have in common."""

from sqlalchemy import text

from gyrus_shared.tenancy.keys import key_digest, new_key
from tests.clients import Client, engine_for


def as_owner(stack, statement, **values):
    with engine_for(stack.owner_database_url).begin() as db:
        result = db.execute(text(statement), values)
        return result.all() if result.returns_rows else None


def add_rows_for(tenant, *names):
    """Repositories with nothing in them, for what needs only their names."""
    with tenant.db() as db:
        for name in names:
            row = {"name": name, "source": str(tenant.stack.home / "nowhere" / name)}
            db.execute(text("INSERT INTO repos (name, source) VALUES (:name, :source)"), row)


def mint(admin, member, **terms):
    made = admin.post("/api/keys", member=member, **terms)
    client = Client(admin.stack, made["key"])
    client.key_id, client.path = made["id"], f"/api/keys/{made['id']}"
    return client


def as_signed_in(member, confirmed_for="1 hour"):
    """Turns a member's key into their sign-in key, as a provider's answer leaves it."""
    update = "UPDATE api_keys SET confirmed_until = now() + CAST(:span AS interval) WHERE id = :id"
    as_owner(member.stack, update, id=member.key_id, span=confirmed_for)
    return member


def token_for(member, audience, *, role="admin", kind="access", life="1 hour", client_name="An editor"):
    """The gateway, seen through a token that stands for this member's key."""
    add = """WITH made AS (
            INSERT INTO authorizations (tenant_id, key_id, client_id, client_name, audience, role)
            VALUES (:tenant, :key, 'test', :name, :audience, :role) RETURNING id
        )
        INSERT INTO tokens (tenant_id, digest, authorization_id, kind, role, expires_at)
        SELECT :tenant, :digest, id, :kind, :role, now() + CAST(:life AS interval) FROM made
        RETURNING authorization_id"""
    client = Client(member.stack, new_key())
    terms = {"audience": audience, "role": role, "kind": kind, "life": life, "name": client_name}
    holder = {"tenant": member.id, "key": member.key_id, "digest": key_digest(client.key)}
    [(client.authorization_id,)] = as_owner(member.stack, add, **terms, **holder)
    return client


def status(client, method, path, /, **body):
    return client.http.request(method, path, json=body or None).status_code


def names(client):
    return [repo["name"] for repo in client.get("/api/repos")["repos"]]


def tenant_tables(stack):
    query = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = :column"
    return sorted(name for (name,) in as_owner(stack, query, column="tenant_id"))
