"""Cookies, origins and host names, and the files that the pages are made of. No browser is needed."""

import re
import socket
import subprocess
from contextlib import suppress
from urllib.parse import urlsplit

import httpx
import pytest
from sqlalchemy import text

from gyrus_gateway.web import pages, sessions
from tests.clients import engine_for
from tests.gateway.web.browsing import page_paths
from tests.harness import eventually


def client(url, **headers):
    return httpx.Client(base_url=url, headers=headers, trust_env=False, verify=False, timeout=120)


def signed_in(tenant):
    """A client that sends what the app's script does."""
    browser = client(tenant.stack.url, Origin=tenant.stack.url)
    reply = browser.post("/api/session", headers={"Authorization": f"Bearer {tenant.key}"})
    browser.headers["X-Gyrus-Proof"] = reply.json()["proof"]
    return browser


def expire_sessions(tenant):
    with engine_for(tenant.stack.owner_database_url).begin() as db:
        db.execute(text("UPDATE sessions SET expires_at = now() WHERE tenant_id = :id"), {"id": tenant.id})


def test_a_key_is_exchanged_for_a_cookie_that_is_not_the_key(stack, tenant):
    reply = tenant.http.post("/api/session")
    pair, *attributes = reply.headers["set-cookie"].split("; ")
    name, secret = pair.split("=")
    assert name == f"gyrus_session_{urlsplit(stack.url).port}"
    assert set(attributes) == {"HttpOnly", "SameSite=strict", "Path=/api", "Max-Age=604800"}
    assert tenant.key not in reply.text + pair
    assert client(stack.url, Authorization=f"Bearer {secret}").get("/api/me").status_code == 401
    assert client(stack.url, Authorization="Bearer wrong").post("/api/session").status_code == 401


def test_a_session_acts_as_its_key_until_that_is_revoked(tenant):
    reader = tenant.member("reader", "read")
    browser = signed_in(reader)
    me = browser.get("/api/me")
    assert me.json()["member"] == "reader"
    assert me.headers["cache-control"] == "no-store"
    assert browser.post("/api/memories", json={"text": "A note."}).status_code == 403
    audited = [entry["action"] for entry in tenant.get("/api/audit", member="reader")["entries"]]
    assert audited == ["POST /api/memories", "GET /api/me", "POST /api/session"]
    tenant.http.delete(f"/api/keys/{reader.key_id}")
    assert browser.get("/api/me").status_code == 401


def test_neither_half_of_a_session_works_alone(stack, tenant):
    """The cookie alone is what another page can make a browser send, and what a server on another port receives."""
    browser, other = signed_in(tenant), signed_in(tenant)
    cookie = "=".join(next(iter(browser.cookies.items())))
    proof = browser.headers["X-Gyrus-Proof"]
    for headers, status in (
        ({"Cookie": cookie, "X-Gyrus-Proof": proof}, 200),
        ({"Cookie": cookie}, 401),
        ({"X-Gyrus-Proof": proof}, 401),
        ({"Cookie": cookie, "X-Gyrus-Proof": other.headers["X-Gyrus-Proof"]}, 401),
    ):
        assert client(stack.url, **headers).get("/api/me").status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Host": "rebound.example", "Origin": "http://rebound.example"},
        {"Host": "localhost.rebound.example", "Origin": "http://localhost.rebound.example"},
    ],
)
def test_other_origins_and_hosts_can_neither_use_nor_start_a_session(tenant, headers):
    assert signed_in(tenant).get("/api/me", headers=headers).status_code == 403
    assert tenant.http.post("/api/session", headers=headers).status_code == 403


def test_another_host_name_gets_no_page_but_a_bearer_works_under_any(tenant):
    proxied = {"Host": "gyrus.team.example"}
    refused = tenant.http.get("/ask", headers=proxied)
    assert refused.status_code == 403
    assert "GYRUS_PUBLIC_URL" in refused.text
    assert tenant.http.get("/api/repos", headers=proxied).status_code == 200


def test_a_session_ends_at_sign_out_and_with_time_and_cannot_renew_itself(tenant):
    leaving, staying = signed_in(tenant), signed_in(tenant)
    cookies = dict(leaving.cookies)
    assert leaving.delete("/api/session").status_code == 204
    leaving.cookies.update(cookies)
    assert [each.get("/api/me").status_code for each in (leaving, staying)] == [401, 200]
    assert [staying.post(path).status_code for path in ("/api/session", "/api/sign-in-links")] == [403, 403]
    expire_sessions(tenant)
    assert staying.get("/api/me").status_code == 401


def test_a_link_works_once_and_not_for_long(stack, tenant):
    def new_token():
        return tenant.post("/api/sign-in-links")["path"].partition("#")[2]

    def spend(token):
        return client(stack.url).post("/api/session/link", json={"token": token}).status_code

    used, late = new_token(), new_token()
    assert [spend(used), spend(used), spend("made up")] == [201, 401, 401]
    expire_sessions(tenant)
    assert spend(late) == 401
    oldest, *_, newest = [new_token() for _ in range(sessions.MAX_PER_KEY + 1)]
    assert [spend(oldest), spend(newest)] == [401, 201]


def test_open_gives_a_link_to_the_working_directorys_repository(stack, tenant, repo):
    repo.commit({"a.py": "A = 1\n"})
    tenant.index(repo)
    done = tenant.cli("open", "--print", cwd=repo.path)
    address, token = done.stdout.strip().split("#")
    assert address == f"{stack.url}/sign-in?next=%2Fask%3Frepo%3Dproject"
    assert client(stack.url).post("/api/session/link", json={"token": token}).status_code == 201


def test_behind_a_proxy_the_public_url_is_served_with_a_secure_cookie(stack, tenant):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url}
    env["GYRUS_PUBLIC_URL"] = "https://Gyrus.team.example:443/, https://second.team.example"
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    proxy = client(f"http://127.0.0.1:{port}", Host="gyrus.team.example", Authorization=f"Bearer {tenant.key}")

    def serves_pages():
        with suppress(httpx.ConnectError):
            return proxy.get("/ask").is_success

    with stack.popen("serve", "gateway", "--port", port, env=env, **quiet) as gateway:
        try:
            eventually(serves_pages)
            cookie = proxy.post("/api/session", headers={"Origin": "https://gyrus.team.example"}).headers["set-cookie"]
            assert cookie.partition("=")[0] == "gyrus_session"
            assert "Secure" in cookie.split("; ")
            assert proxy.post("/api/session", headers={"Origin": "http://gyrus.team.example"}).status_code == 403
            assert proxy.post("/api/sign-in-links").json()["public_url"] == "https://gyrus.team.example"
        finally:
            gateway.kill()


def test_pages_have_a_strict_policy_and_their_files_are_named_by_content(stack):
    anyone = client(stack.url)
    page = anyone.get("/reports/any")
    policy = page.headers["content-security-policy"]
    assert "unsafe" not in policy
    assert {"default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'"} <= set(policy.split("; "))
    assert (page.headers["cache-control"], page.headers["referrer-policy"]) == ("no-cache", "no-referrer")
    files = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert all(anyone.get(file).headers["cache-control"].endswith("immutable") for file in files)
    root = files[0].rpartition("/")[0]
    assert set(files) == {f"{root}/{name}" for name in pages.bundle().files}
    for missing in ("/static/0123456789ab/main.js", f"{root}/%2E%2E/pages.py", "/api/nothing"):
        reply = anyone.get(missing)
        assert reply.status_code == 404
        assert list(reply.json()) == ["detail"]


def test_a_mistyped_address_gets_a_page_in_a_browser_and_json_elsewhere(stack):
    browser = client(stack.url, **{"Sec-Fetch-Dest": "document"})
    replies = (browser.get("/nowhere"), browser.get("/api/nowhere"), client(stack.url).get("/nowhere"))
    assert [reply.status_code for reply in replies] == [404] * 3
    assert ["html" in reply.headers["content-type"] for reply in replies] == [True, False, False]


def test_every_page_is_served_and_no_script_parses_markup(stack):
    for path in page_paths():
        assert client(stack.url).get(path).headers["content-type"].startswith("text/html"), path
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write|\beval\(")
    assert [path.name for path in pages.STATIC.rglob("*.js") if sinks.search(path.read_text())] == []
