"""The company that the load is put on: four tenants, each with five public repositories."""

import itertools
import json
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import Connection, literal, select

from gyrus_shared.tables import metadata
from gyrus_shared.tables.index import repos
from tests.clients import Client, Tenant, engine_for
from tests.harness import Stack, eventually
from tests.repositories import GitRepo
from tests.standins.forge import Forge, Hosted

TENANTS, KEYS_EACH = 4, 8
REPOSITORIES = ("xz", "flask", "hono", "zoekt", "serde")
LARGE = "open62541"
INDEXED_COMMITS = 1000
_NOT_COPIED = ("packs", "pack_chunks", "segments", "segment_vectors", "snapshots", "file_versions", "backlog_marks")


@dataclass(frozen=True)
class Company:
    stack: Stack
    forge: Forge
    keys: list[list[str]]  # by tenant; the first is an admin's
    added_workers: list[int] = field(default_factory=list)  # their pids

    @contextmanager
    def retrieve_worker(self, pool: str) -> Iterator[None]:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        servers = {"GYRUS_DATABASE_URL": self.stack.database_url, "GYRUS_REDIS_URL": self.stack.redis_url}
        with self.stack.popen(
            "serve", "retrieve", "--pool", pool, env=servers, start_new_session=True, **quiet
        ) as worker:
            self.added_workers.append(worker.pid)
            try:
                yield
            finally:
                self.added_workers.remove(worker.pid)
                worker.kill()

    def admin(self, tenant: int) -> Client:
        return Client(self.stack, self.keys[tenant][0])

    def commits(self, repo: str, count: int) -> list[str]:
        """The newest on the default branch."""
        return self.forge.repos[repo].git.git("rev-list", "--first-parent", f"--max-count={count}", "HEAD").split()

    def subjects(self, repo: str, seed: int) -> list[str]:
        """Commit subjects, shuffled: real sentences about that code, of which questions are made."""
        lines = self.forge.repos[repo].git.git("log", "--no-merges", "--format=%s", "HEAD").splitlines()
        found = sorted({line.rstrip(".") for line in lines if len(line.split()) >= 4})
        return random.Random(seed).sample(found, len(found))


@contextmanager
def company_in(home: Path, clones: Path) -> Iterator[Company]:
    """A home that an earlier run has filled is used as it is."""
    with Forge(home / "forge") as forge, Stack(home) as stack:
        for number, name in enumerate((*REPOSITORIES, LARGE)):
            forge.repos[name] = Hosted(number, GitRepo(clones / name))
        if not (saved := home / "keys.json").exists():
            saved.write_text(json.dumps(_fill(stack, forge)))
        with engine_for(stack.owner_database_url).begin() as db:  # the forge has a new port each time
            db.execute(repos.update().values(source=f"{forge.url}/" + repos.c.name + ".git"))
        company = Company(stack, forge, json.loads(saved.read_text()))
        for admin in map(company.admin, range(TENANTS)):
            eventually(lambda admin=admin: not any(repo["pending"] for repo in admin.get("/api/repos")["repos"]), 3600)
        yield company


def _fill(stack: Stack, forge: Forge) -> list[list[str]]:
    first, *others = tenants = [Tenant(stack) for _ in range(TENANTS)]
    for name in REPOSITORIES:
        first.post("/api/repos", source=forge.clone_url(name), max_commits=INDEXED_COMMITS)
    for name in REPOSITORIES:
        eventually(lambda name=name: first.get(f"/api/repos/{name}")["pending"] == 0, 3600)
    with engine_for(stack.owner_database_url).begin() as db:
        for repo_id in db.scalars(select(repos.c.id).where(repos.c.tenant_id == first.id)).all():
            for tenant in others:
                _copy(db, repo_id, tenant.id)
        db.exec_driver_sql("ANALYZE")
    for tenant, name in itertools.product(others, REPOSITORIES):  # each builds its own search index
        tenant.post("/api/repos", source=forge.clone_url(name), keep_scope=True)
    return [[each.key, *(each.member(f"member-{n}", "read").key for n in range(1, KEYS_EACH))] for each in tenants]


def _copy(db: Connection, repo_id: int, tenant_id: int) -> None:
    """Spares three quarters of the indexing. Nothing is shared between tenants afterwards, in rows or in caches."""
    columns = {column.name: column for column in repos.c if column.name != "id"} | {"tenant_id": literal(tenant_id)}
    original = select(*columns.values()).where(repos.c.id == repo_id)
    new_id = db.scalar(repos.insert().from_select(list(columns), original).returning(repos.c.id))
    for table in metadata.tables.values():
        if "repo_id" in table.c and table.c.repo_id.primary_key and table.name not in _NOT_COPIED:
            columns = dict(table.c.items()) | {"tenant_id": literal(tenant_id), "repo_id": literal(new_id)}
            original = select(*columns.values()).where(table.c.repo_id == repo_id)
            db.execute(table.insert().from_select(list(columns), original))
