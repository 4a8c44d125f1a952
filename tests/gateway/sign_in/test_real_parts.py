"""Chromium, the official MCP clients and the command, against a real OpenID provider and a real Gitea."""

import queue
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import anyio
import httpx
import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.gateway.access.steps import add_rows_for, as_owner, mint, names, status
from tests.gateway.mcp.agent import TYPESCRIPT_SDK, npm_install
from tests.gateway.sign_in.steps import (
    Company,
    OAuthClient,
    client_of,
    forge_settings,
    free_port,
    gateway_with,
    oidc_settings,
)
from tests.gateway.sign_in.test_oauth import expire, works
from tests.gateway.web.conftest import browser
from tests.harness import eventually
from tests.ingest.forges.gitea import PASSWORD, Gitea
from tests.standins.identity import CLIENT_ID, CLIENT_SECRET

__all__ = ["browser"]

pytestmark = pytest.mark.full

OIDC_PROVIDER = "oidc-provider@9.16.1"


@contextmanager
def node(folder, script, *arguments, **options):
    shutil.copy(Path(__file__).with_name(script), folder)
    with subprocess.Popen(["node", script, *map(str, arguments)], cwd=folder, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def real(stack, tmp_path_factory):
    folder, company, port, issuer_port = tmp_path_factory.mktemp("node"), Company(stack), free_port(), free_port()
    npm_install(folder, OIDC_PROVIDER, TYPESCRIPT_SDK)
    company.admit(domain=company.domain, role="write", repos=None)
    issuer, redirect = f"http://127.0.0.1:{issuer_port}", f"http://127.0.0.1:{port}/sign-in/callback"

    def answers():
        with suppress(httpx.ConnectError):
            return client_of(issuer).get("/jwks").is_success

    with (
        node(folder, "provider.mjs", issuer_port, CLIENT_ID, CLIENT_SECRET, redirect, company.domain),
        gateway_with(stack, oidc_settings(issuer), port) as url,
    ):
        eventually(answers)
        yield SimpleNamespace(url=url, company=company, folder=folder)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), lambda route: route.abort())  # the provider's font
        faults, tab = [], context.new_page()
        tab.on("pageerror", lambda error: faults.append(error.stack))
        yield tab
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name).click()


def sign_in(page, address, login):
    page.goto(address)
    press(page, "Sign in with 127.0.0.1")
    page.locator("[name=login]").fill(login)
    page.locator("[name=password]").fill("any")
    press(page, "Sign-in")
    press(page, "Continue")


def test_the_python_client_signs_in_from_the_url_alone(real, page):
    addresses = queue.Queue()

    async def use_gyrus():
        async def open_url(address):
            addresses.put(address)

        new_client = partial(httpx2.AsyncClient, trust_env=False, timeout=120)
        auth = BrowserAuth("Python client", open_url=open_url, http_client_factory=new_client)
        async with (
            new_client(auth=auth) as http,
            Client(streamable_http_client(f"{real.url}/mcp", http_client=http)) as client,
        ):
            with anyio.fail_after(120):
                return await client.call_tool("remember", {"text": "Signed in at last."})

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(anyio.run, use_gyrus)
        sign_in(page, addresses.get(timeout=60), "ana")
        page.get_by_text("Python client").wait_for()
        press(page, "Allow")
        assert not result.result().is_error
    [entry] = real.company.get("/api/audit", tool="remember", action="POST /api/memories")["entries"]
    assert entry["member"] == f"ana@{real.company.domain}"


def test_the_typescript_client_signs_in_from_the_url_alone_and_refreshes(real, page):
    with node(real.folder, "client.mjs", f"{real.url}/mcp", stdout=subprocess.PIPE) as client:
        sign_in(page, client.stdout.readline().strip(), "bo")
        press(page, "Allow")
        assert client.communicate(timeout=120)[0] == "0 indexed.\n"


def test_an_expired_replayed_or_misdirected_token_and_a_wrong_redirect_are_refused(real, page):
    url, client, back = real.url, OAuthClient(real.url), {"redirect_uri": f"{real.url}/callback"}
    page.route(f"{url}/callback?*", lambda route: route.fulfill(body="Done."))
    sign_in(page, f"{url}/oauth/authorize?{client.request(**back)}", "di")
    press(page, "Allow")
    page.wait_for_url(f"{url}/callback?*")
    code = httpx.URL(page.url).params["code"]

    unlisted = client.request(redirect_uri=f"{url}/elsewhere")
    assert client.http.get(f"/oauth/authorize?{unlisted}").status_code == 400
    assert client.redeem(code, redirect_uri=f"{url}/elsewhere")["error"] == "invalid_grant"
    assert works(url, first := client.redeem(code, **back))
    assert client_of(url, first["access_token"]).get("/api/me").status_code == 401
    expire(real.company, "access")
    assert not works(url, first)
    assert works(url, second := client.refresh(first))
    assert client.refresh(first)["error"] == "invalid_grant"
    assert not works(url, second)


@pytest.mark.long
def test_the_command_signs_in_and_a_leaver_loses_it(stack, real, page, tmp_path):
    env, company = {"GYRUS_HOME": tmp_path / "home"}, real.company
    with stack.popen("login", real.url, "--no-browser", env=env) as login:
        address, code = re.fullmatch(r"Open (\S+) .* (\S+)\n", login.stderr.readline()).groups()
        sign_in(page, address, "cy")
        page.get_by_label("Code").fill(code)
        press(page, "Allow")
        assert login.wait(120) == 0
    page.goto(real.url)
    press(page, "Sign out")
    page.get_by_label("API key").wait_for()

    until = "SELECT confirmed_until FROM identities WHERE tenant_id = :id AND subject = 'cy'"
    for _ in range(2):  # the second check needs the refresh token that the first was given
        before = as_owner(stack, until, id=company.id)
        company.make_checks_due()
        eventually(lambda before=before: as_owner(stack, until, id=company.id) > before)
    (real.folder / "cy.left").touch()
    company.make_checks_due()
    assert "Run `gyrus login" in eventually(lambda: stack.run("admin", "whoami", env=env).stderr)


@pytest.mark.long
def test_a_gitea_team_signs_in_and_whoever_leaves_it_loses_access(stack, page):
    company, port = Company(stack), free_port()
    add_rows_for(company, "billing", "secret")
    company.admit(group=f"{company.group}/pay", repos=["billing"])
    with Gitea() as gitea:
        account = gitea.add_user("ana")
        gitea.add_organisation(company.group)
        team = gitea.api("POST", f"/orgs/{company.group}/teams", name="Pay", permission="read", units=["repo.code"])
        gitea.api("PUT", membership := f"/teams/{team['id']}/members/ana")
        redirect = f"http://127.0.0.1:{port}/sign-in/callback"
        app = gitea.api(
            "POST", "/user/applications/oauth2", name="Gyrus", redirect_uris=[redirect], confidential_client=True
        )
        with gateway_with(
            stack, forge_settings("gitea", gitea.url, app["client_id"], app["client_secret"]), port
        ) as url:
            page.goto(f"{url}/repos")
            press(page, "Sign in with Gitea")
            page.locator("#user_name").fill("ana")
            page.locator("#password").fill(PASSWORD)
            page.keyboard.press("Enter")
            press(page, "Authorize Application")
            page.get_by_role("link", name="billing", exact=True).wait_for()

            key = mint(company, "ana")
            [identity] = key.get("/api/identities")["identities"]
            assert (identity["issuer"], identity["subject"]) == (gitea.url, str(account["id"]))
            assert names(key) == ["billing"]
            gitea.api("DELETE", membership)
            company.make_checks_due()
            eventually(lambda: status(key, "GET", "/api/me") == 401)
