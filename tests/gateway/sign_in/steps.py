"""A gateway with sign-in beside the test stack's own, and what a browser and a client do there."""

import secrets
import socket
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
from authlib.oauth2.rfc7636 import create_s256_code_challenge

from tests.clients import Tenant
from tests.gateway.access.steps import as_owner
from tests.harness import eventually
from tests.standins.identity import CLIENT_ID, CLIENT_SECRET

REDIRECT = "http://127.0.0.1:4711/callback"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def oidc_settings(issuer):
    return {"GYRUS_OIDC_ISSUER": issuer, "GYRUS_OIDC_CLIENT_ID": CLIENT_ID, "GYRUS_OIDC_CLIENT_SECRET": CLIENT_SECRET}


def forge_settings(kind, url, client_id=CLIENT_ID, secret=CLIENT_SECRET):
    client = {"GYRUS_FORGE_CLIENT_ID": client_id, "GYRUS_FORGE_CLIENT_SECRET": secret}
    return {"GYRUS_FORGE": kind, "GYRUS_FORGE_URL": url, **client}


def gateway_env(stack, settings):
    servers = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url}
    return servers | {"GYRUS_SECRET_KEY": secrets.token_urlsafe(32)} | settings


@contextmanager
def gateway_with(stack, settings, port=None):
    """Gives its URL."""
    url = f"http://127.0.0.1:{(port := port or free_port())}"

    def answers():
        assert gateway.poll() is None, log.read_text()
        with suppress(httpx.ConnectError):
            return client_of(url).get("/api/sign-in").is_success

    log, env = stack.layout.logs / f"gateway-{port}.log", gateway_env(stack, settings)
    with (
        log.open("w") as output,
        stack.popen(
            "serve",
            "gateway",
            "--port",
            port,
            env=env,
            stdout=output,
            stderr=subprocess.STDOUT,
        ) as gateway,
    ):
        try:
            eventually(answers)
            yield url
        finally:
            gateway.kill()


def client_of(url, bearer=None):
    headers = {"Authorization": f"Bearer {bearer}"} if bearer else {}
    return httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False)


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


class Company(Tenant):
    """A tenant that the operator has given a domain and a group, and that has admitted nobody yet."""

    def __init__(self, stack, group=None):
        super().__init__(stack)
        self.domain, self.group = f"{self.name}.test", group or self.name
        update = "UPDATE tenants SET domains = :domains, groups = :groups WHERE id = :id"
        as_owner(stack, update, id=self.id, domains=[self.domain], groups=[self.group])

    def admit(self, **terms):
        return self.post("/api/admissions", **(terms if "domain" in terms else {"group": self.group} | terms))

    def make_checks_due(self):
        as_owner(self.stack, "UPDATE identities SET check_at = now() WHERE tenant_id = :id", id=self.id)


class Browser:
    """Makes the requests that the web app's script makes."""

    def __init__(self, url):
        self.http = client_of(url)

    def visit_provider(self, account, provider="oidc"):
        departure = self.http.post("/api/sign-in", json={"provider": provider}).json()
        back = self.http.get(f"{departure['url']}&login={account.id}").headers["location"]
        return query_of(back) | {"attempt": departure["attempt"]}

    def try_sign_in(self, account, **fields):
        return self._keep(self.http.post("/api/session/provider", json=self.visit_provider(account) | fields))

    def sign_in(self, account, **fields):
        reply = self.try_sign_in(account, **fields)
        assert reply.is_success, reply.text
        return self

    def sign_in_by_key(self, key):
        self._keep(self.http.post("/api/session", headers={"Authorization": f"Bearer {key}"}))
        return self

    def link(self, account, provider):
        return self.http.post("/api/identities", json=self.visit_provider(account, provider))

    def consent(self, query, allow=True):
        """The query that the client is sent back with."""
        reply = self.http.post("/api/consents", json={"request": query, "allow": allow})
        assert reply.is_success, reply.text
        return query_of(reply.json()["url"])

    @property
    def me(self):
        return self.http.get("/api/me").json()

    @property
    def is_signed_in(self):
        return self.http.get("/api/me").status_code != 401

    def _keep(self, reply):
        if proof := reply.json().get("proof"):
            self.http.headers["X-Gyrus-Proof"] = proof
        return reply


class OAuthClient:
    """An MCP client's OAuth requests, one at a time."""

    def __init__(self, url, client_id=None):
        self.url, self.http, self.verifier = url, client_of(url), secrets.token_urlsafe(32)
        metadata = {"client_name": "An editor", "redirect_uris": ["http://127.0.0.1/callback", "https://app.test/back"]}
        self.id = client_id or self.http.post("/oauth/register", json=metadata).json()["client_id"]

    def request(self, **changes):
        fields = {"response_type": "code", "client_id": self.id, "redirect_uri": REDIRECT, "state": "a state"}
        fields |= {"code_challenge": create_s256_code_challenge(self.verifier), "code_challenge_method": "S256"}
        fields |= {"resource": f"{self.url}/mcp"} | changes
        return urlencode({name: value for name, value in fields.items() if value is not None})

    def redeem(self, code, **changes):
        proof = {"code": code, "code_verifier": self.verifier, "redirect_uri": REDIRECT}
        return self._token(grant_type="authorization_code", **proof | changes)

    def refresh(self, tokens, **changes):
        return self._token(grant_type="refresh_token", refresh_token=tokens["refresh_token"], **changes)

    def tokens_from(self, browser, **changes):
        return self.redeem(browser.consent(self.request(**changes))["code"])

    def _token(self, **form):
        return self.http.post("/oauth/token", data={"client_id": self.id} | form).json()
