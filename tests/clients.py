"""A tenant's view of the test stack."""

import copy
import secrets
from contextlib import contextmanager

import httpx
from sqlalchemy import NullPool, create_engine, text

from gyrus_shared.database import parse_database_url
from gyrus_shared.tenancy.keys import key_digest, new_key
from gyrus_shared.tenancy.owner import make_operator_key
from tests.harness import eventually


def engine_for(url):
    return create_engine(parse_database_url(url), poolclass=NullPool)


class Client:
    """The gateway, seen through one key. Each verb gives the reply of a request that must succeed."""

    def __init__(self, stack, key):
        self.stack = stack
        self._use(key)

    def _use(self, key):
        self.key = key
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=self.stack.url, headers=headers, timeout=120, trust_env=False, verify=False)

    def get(self, path, /, **query):
        return _reply(self.http.get(path, params=query))

    def post(self, path, /, **body):
        return _reply(self.http.post(path, json=body))

    def patch(self, path, /, **body):
        return _reply(self.http.patch(path, json=body))

    def delete(self, path, /, **query):
        return _reply(self.http.delete(path, params=query))

    def cli(self, *args, env=None, **options):
        """Run `gyrus ARGS` against the local stack with this key."""
        return self.stack.run(*args, env={"GYRUS_API_KEY": self.key} | (env or {}), **options)


class Operator(Client):
    def __init__(self, stack):
        self.name = f"test-{secrets.token_hex(6)}"
        super().__init__(stack, make_operator_key(stack.owner_database_url, self.name, rotate=False))


class Tenant(Client):
    """A new tenant with an admin's key, so that each test starts with nothing indexed."""

    def __init__(self, stack):
        self.stack = stack
        with engine_for(stack.owner_database_url).begin() as db:
            self.name = f"test-{secrets.token_hex(6)}"
            self.id = db.scalar(text("INSERT INTO tenants (name) VALUES (:name) RETURNING id"), {"name": self.name})
        self._take_key("owner", "admin", None)

    def member(self, name, role="write", repos=None):
        """The same tenant, seen through a new key of the member `name`. `repos` are the names of its grants."""
        view = copy.copy(self)
        view._take_key(name, role, repos)
        return view

    def _take_key(self, member, role, repos):
        self._use(new_key())
        add = """WITH member AS (
                INSERT INTO members (tenant_id, name) VALUES (:tenant, :member)
                ON CONFLICT (tenant_id, name) DO UPDATE SET name = excluded.name RETURNING id
            )
            INSERT INTO api_keys (tenant_id, member_id, digest, label, role, repo_ids)
            SELECT :tenant, id, :digest, 'test', :role, :ids FROM member RETURNING id, member_id"""
        with engine_for(self.stack.owner_database_url).begin() as db:
            find = text("SELECT id FROM repos WHERE tenant_id = :tenant AND name = :name")
            ids = repos and [db.execute(find, {"tenant": self.id, "name": name}).scalar_one() for name in repos]
            values = {"tenant": self.id, "member": member, "digest": key_digest(self.key), "role": role, "ids": ids}
            self.key_id, self.member_id = db.execute(text(add), values).one()

    def index(self, repo, *, embed=False, **options):
        """Index a GitRepo, path or URL to the end, and give its status."""
        source = str(getattr(repo, "path", repo))
        status = self.settled(self.post("/api/repos", source=source, embed=embed, **options)["name"])
        assert [job for job in status["jobs"] if job["state"] != "done"] == []
        return status

    def settled(self, name):
        return eventually(lambda: (status := self.get(f"/api/repos/{name}"))["pending"] == 0 and status, 240)

    def retrieve(self, question, **options):
        return self.post("/api/retrieve", question=question, **options)

    @contextmanager
    def db(self):
        """A transaction as the services have it."""
        with engine_for(self.stack.database_url).begin() as db:
            db.execute(text("SET ROLE gyrus_service"))
            db.execute(text("SELECT set_config('gyrus.tenant', :id, true)"), {"id": str(self.id)})
            yield db


def _reply(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json()


def set_cap(tenant, dollars):
    with engine_for(tenant.stack.owner_database_url).begin() as db:
        db.execute(text("UPDATE tenants SET monthly_cap = :cap WHERE id = :id"), {"cap": dollars, "id": tenant.id})
