"""A second retrieve worker, with settings of its own, for one tenant."""

import secrets
import subprocess
from contextlib import contextmanager

from sqlalchemy import text

from tests.harness import eventually


@contextmanager
def own_worker(tenant, *, only=None, **variables):
    """Moves the tenant's repositories, or `only` one, to a new pool for a while."""
    stack, pool = tenant.stack, f"pool-{secrets.token_hex(4)}"
    servers = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with stack.popen("serve", "retrieve", "--pool", pool, env=servers | variables, **quiet) as worker:
        try:
            move(tenant, pool, only)
            eventually(lambda: tenant.http.post("/api/retrieve", json={"question": "x", "repo": only}).is_success)
            yield
        finally:
            worker.kill()
            move(tenant, "default", only)


def move(tenant, pool, only=None):
    with tenant.db() as db:
        db.execute(
            text("UPDATE repos SET pool = :pool WHERE name = coalesce(:only, name)"), {"pool": pool, "only": only}
        )
