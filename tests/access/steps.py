"""What the tests of access have in common."""

from sqlalchemy import text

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


def status(client, method, path, /, **body):
    return client.http.request(method, path, json=body or None).status_code


def names(client):
    return [repo["name"] for repo in client.get("/api/repos")["repos"]]


def tenant_tables(stack):
    query = "SELECT table_name FROM information_schema.columns WHERE table_schema = 'public' AND column_name = :column"
    return sorted(name for (name,) in as_owner(stack, query, column="tenant_id"))
