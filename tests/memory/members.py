"""A member's dealings with the memory, on a clock that the test moves."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from tests.harness import eventually

NEW_YEAR = datetime(2030, 1, 1, 9, tzinfo=UTC)
POSTPONE_PASSES = """INSERT INTO jobs (tenant_id, kind, key, lane, priority, due_at)
    SELECT tenant_id, 'consolidation', scope, 'memory', 0, now() + interval '1 day' FROM memory_scopes
    ON CONFLICT (tenant_id, repo_id, kind, key) DO UPDATE SET state = 'queued', due_at = excluded.due_at"""


class Member:
    def __init__(self, tenant):
        self.tenant, self.http = tenant, tenant.http

    @classmethod
    def founding(cls, tenant):
        """The admin of a tenant whose clock stands at NEW_YEAR."""
        eventually(lambda: not tenant.post("/api/memories/recall", query="the model has loaded")["warnings"], 300)
        with tenant.db() as db:
            db.execute(text("INSERT INTO memory_states (clock) VALUES (:now)"), {"now": NEW_YEAR})
        return cls(tenant)

    def teammate(self, name, role="write", repos=None):
        return Member(self.tenant.member(name, role, repos))

    def wait(self, *, beat=False, **time):
        """Without `beat`, passes run only when the test asks for them."""
        with self.tenant.db() as db:
            db.execute(text("DELETE FROM jobs WHERE kind = 'consolidation'" if beat else POSTPONE_PASSES))
            db.execute(text("UPDATE memory_states SET clock = clock + :time"), {"time": timedelta(**time)})

    def add(self, note, **options):
        return self.tenant.post("/api/memories", text=note, **options)["id"]

    def add_many(self, notes, **options):
        return self.tenant.post("/api/memories/batch", memories=[{"text": note, **options} for note in notes])["ids"]

    def recall(self, query, **options):
        return self.tenant.post("/api/memories/recall", query=query, **options)["memories"]

    def peek(self, query, **options):
        """What a recall would give, by id and best first."""
        return {memory["id"]: memory for memory in self.recall(query, reinforce=False, **options)}

    def show(self, note):
        return self.tenant.get(f"/api/memories/{note}")

    def story(self, note):
        return [event["what"] for event in self.show(note)["history"]]

    def listed(self, **filters):
        return [memory["id"] for memory in self.tenant.get("/api/memories", limit=500, **filters)["memories"]]

    def do(self, action, note, **body):
        return self.tenant.post(f"/api/memories/{note}/{action}", **body)

    def tries(self, action, note, **body):
        """Gives the response, whatever its status."""
        if action in ("delete", "edit"):
            return self.http.request({"delete": "DELETE", "edit": "PATCH"}[action], f"/api/memories/{note}", json=body)
        return self.http.post(f"/api/memories/{note}/{action}", json=body)

    def edit(self, note, **body):
        return self.tries("edit", note, **body).raise_for_status().json()

    def delete(self, note):
        return self.tries("delete", note).raise_for_status().json()

    def consolidate(self, **options):
        return self.tenant.post("/api/memories/consolidate", **options)["counts"]

    def export(self, **filters):
        return self.tenant.get("/api/memories/export", limit=500, **filters)["memories"]

    def summaries(self):
        return self.tenant.get("/api/memories/summaries")["summaries"]

    def everything_stored(self):
        """Every row of every table that could hold something of a note."""
        tables = ("notes", "anchors", "summaries", "mentions", "relations", "specialists", "placements", "tombstones")
        with self.tenant.db() as db:
            return "\n".join(row for name in tables for row in db.scalars(text(f"SELECT t::text FROM {name} t")))
