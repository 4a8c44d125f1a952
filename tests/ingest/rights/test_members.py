"""How rights from a forge combine with admissions, roles and keys."""

from tests.gateway.access.steps import add_rows_for, as_owner, mint, names, status
from tests.gateway.mcp.agent import rpc
from tests.gateway.sign_in.conftest import servers
from tests.gateway.sign_in.steps import Browser
from tests.harness import eventually
from tests.ingest.forges.steps import add_organisation, allow, settled
from tests.ingest.rights.steps import RIGHTS, follow, member_with_account, read

__all__ = ["servers"]


def test_the_forge_alone_opens_its_repositories_and_admissions_open_the_others(tenant, github):
    github.team("pay", [1, 2, 3], [github.add("api")])
    github.add("web")
    add_rows_for(tenant, "by-hand", "other")
    follow(tenant, github)
    named = member_with_account(tenant, github.url, 1, repos=["web", "by-hand"])
    everywhere = member_with_account(tenant, github.url, 2, "write", repos=None)
    admin = member_with_account(tenant, github.url, 3, "admin", repos=None)
    assert names(named) == ["api", "by-hand"]
    assert names(everywhere) == ["api", "by-hand", "other"]
    assert names(admin) == names(mint(tenant, "robot")) == ["api", "by-hand", "other", "web"]
    assert names(mint(tenant, "member2", repos=["api", "web"])) == ["api"]
    assert tenant.get("/api/members/member1/repos")["repos"] == [
        {"name": "api", "reasons": ["team pay"]},
        {"name": "by-hand", "reasons": ["admission"]},
    ]

    tenant.post("/api/memories", text="The web has a secret.", repo="web")
    tenant.delete("/api/repos/web")
    assert named.get("/api/memories")["memories"] == everywhere.get("/api/memories")["memories"] == []
    assert status(tenant, "DELETE", "/api/organisations/acme") == 409
    assert tenant.delete(RIGHTS)["state"] == "off"
    assert names(named) == ["by-hand"]
    assert as_owner(tenant.stack, "SELECT id FROM jobs WHERE tenant_id = :id AND lane = 'rights'", id=tenant.id) == []


def test_an_admin_with_grants_lends_nothing_from_the_forge_and_manages_nobody_who_signs_in(tenant, github):
    team = github.team("pay", [1], [github.add("api")])
    add_rows_for(tenant, "by-hand")
    follow(tenant, github)
    lead = member_with_account(tenant, github.url, 1, "admin", repos=["by-hand"])
    colleague = member_with_account(tenant, github.url, 2)
    own, robot = mint(lead, "member1"), mint(lead, "robot", repos=["by-hand"])
    assert status(lead, "POST", "/api/keys", member="robot") == 403
    assert status(lead, "PATCH", robot.path, repos=["api"]) == 403
    assert status(lead, "POST", "/api/keys", member="member2", repos=[]) == 403
    assert status(lead, "DELETE", f"/api/keys/{colleague.key_id}") == 404
    assert names(own) == ["api", "by-hand"]
    team.members = {}
    read(tenant)
    assert names(own) == ["by-hand"]


def test_switching_on_needs_a_token(tenant, github):
    add_organisation(tenant, github)
    tenant.patch("/api/organisations/acme", forget_token=True)
    assert "without a token" in tenant.http.post(RIGHTS).json()["detail"]


def test_a_member_is_told_to_link_an_account_and_linking_has_rights_read(stack, servers, tenant, github):
    team, account = github.team("pay", [], [github.add("api")]), servers.forge.add("ana-codes")
    allow(tenant, hosts=[github.host, servers.forge.host])
    follow(tenant, github, url=f"{servers.forge.base_url}/acme", api_url=f"{github.url}/api/v3")
    as_owner(stack, "UPDATE tenants SET groups = ARRAY[name] WHERE id = :id", id=tenant.id)
    tenant.post("/api/admissions", group=tenant.name)
    browser = Browser(servers.url).sign_in(servers.provider.add("ana", groups=[tenant.name]))
    key = mint(tenant, "ana")
    assert "/sign-in/link" in browser.http.get("/api/repos").json()["notice"]
    assert "/sign-in/link" in key.cli("status").stdout
    assert "/sign-in/link" in key.http.post("/mcp", **rpc("tools/call", name="repositories", arguments={})).text
    assert "/sign-in/link" in key.http.post("/api/retrieve", json={"question": "Why?", "repo": "api"}).text
    assert tenant.get(RIGHTS)["unlinked_members"] == 1

    team.members[account.id] = {}
    browser.link(account, "forge")
    eventually(lambda: names(key) == ["api"])
    assert "notice" not in browser.http.get("/api/repos").json()


def test_switching_on_is_refused_for_a_forge_that_nobody_can_sign_in_to(servers, tenant, github):
    add_organisation(tenant, github)
    settled(tenant)
    assert "GYRUS_FORGE_URL" in Browser(servers.url).sign_in_by_key(tenant.key).http.post(RIGHTS).text
