"""What the tests of recall, the graph and the specialists share."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from tests.harness import eventually


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def write(member, *texts, **options):
    """Gives their ids. An hour apart unless `created_at` is given, so that none is another's context."""
    eventually(lambda: not member.post("/api/memories/recall", query="ready", reinforce=False)["warnings"], 300)
    notes = [{"text": each, "created_at": days_ago((len(texts) - n) / 24), **options} for n, each in enumerate(texts)]
    return member.post("/api/memories/batch", memories=notes)["ids"]


def recall(member, query, **options):
    return member.post("/api/memories/recall", query=query, **{"reinforce": False} | options)["memories"]


def recalled(member, query, **options):
    return [memory["id"] for memory in recall(member, query, **options)]


def full_passes(member, scope=""):
    """As many as it takes. Each waits its turn, since a worker runs only a few at once."""

    def attempt():
        reply = member.http.post("/api/memories/consolidate", json={"scope": scope})
        return reply.status_code != 429 and reply.raise_for_status().json()

    passes = [eventually(attempt)]
    while not passes[-1]["finished"]:
        passes.append(eventually(attempt))
    return passes


def consolidate(member):
    return full_passes(member)[0]["counts"]


def delete(member, note_id):
    member.http.delete(f"/api/memories/{note_id}").raise_for_status()


def skip_days(tenant, days):
    with tenant.db() as db:
        db.execute(text("UPDATE memory_states SET clock = coalesce(clock, now()) + :by"), {"by": timedelta(days=days)})
