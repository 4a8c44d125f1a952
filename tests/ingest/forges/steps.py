"""What the tests of organisations do again and again."""

from redis import Redis
from sqlalchemy import text

from gyrus_ingest.background.poll_budget import SERVER_KEY
from tests.clients import engine_for
from tests.harness import eventually
from tests.ingest.stored import rows

TOKEN = "stand-in-walrus-token"


def code(word):
    return {"app.py": f"def {word}():\n    return 1\n"}


def add_organisation(tenant, forge, path="acme", kind="github", **options):
    request = {"url": f"{forge.url}/{path}", "forge": kind, "token": forge.token, "embed": False}
    return tenant.post("/api/organisations", **request | options)


def settled(tenant, name="acme", secs=120):
    def at_rest():
        status = tenant.get(f"/api/organisations/{name}")
        return status["state"] in ("listed", "failed") and not status["repos"]["indexing"] and status

    return eventually(at_rest, secs)


def sync(tenant, name="acme"):
    tenant.post(f"/api/organisations/{name}/sync")
    return settled(tenant, name)


def repos_by_name(tenant):
    return {repo["name"]: repo for repo in tenant.get("/api/repos", limit=1000)["repos"]}


def skipped(tenant, name="acme"):
    return {each["path"]: each["reason"] for each in tenant.get(f"/api/organisations/{name}/skipped")["skipped"]}


def poll(tenant):
    """Brings the tenant's next polls forward, and waits until they have ended."""
    polls = "lane = 'polls' AND due_at IS NOT NULL"
    eventually(lambda: not rows(tenant, f"SELECT id FROM jobs WHERE {polls} AND lease IS NOT NULL"))
    forget(tenant, SERVER_KEY)  # which other tests' repositories have booked
    rows(tenant, f"UPDATE jobs SET due_at = now() WHERE {polls} RETURNING id")
    eventually(lambda: not rows(tenant, f"SELECT id FROM jobs WHERE {polls} AND due_at <= now()"))


def forget(tenant, pattern):
    with Redis.from_url(tenant.stack.redis_url) as redis:
        for key in redis.scan_iter(pattern):
            redis.delete(key)


def end_pauses(tenant):
    """As if the waits that hosts asked for had passed."""
    forget(tenant, f"gyrus:paused:{tenant.id}:*")
    rows(tenant, "UPDATE organisations SET limited_until = now() RETURNING id")


def allow(tenant, *, hosts=None, roots=None):
    with engine_for(tenant.stack.owner_database_url).begin() as db:
        change = text("UPDATE tenants SET git_hosts = :hosts, local_roots = :roots WHERE id = :id")
        db.execute(change, {"hosts": hosts, "roots": roots, "id": tenant.id})
