"""An identity provider that is also each forge's OAuth server and API of users.

It has no login page: `login` in the query of an authorization request says who signs in, or else `at_the_keyboard`.
"""

import itertools
import json
import secrets
import time
import zlib
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import ECKey, KeySet

from tests.standins.loopback import Handler, Standin

CLIENT_ID, CLIENT_SECRET = "gyrus-at-the-provider", "a-test-secret"
PAGE_SIZE = 2


@dataclass
class Account:
    id: int
    login: str
    claims: dict = field(default_factory=dict)
    groups: list = field(default_factory=list)
    group_ids: dict = field(default_factory=dict)  # in place of those that follow from the names
    is_active: bool = True
    is_down: bool = False  # renewing its tokens fails with a 503
    gets_refresh_token: bool = True
    id_token: dict = field(default_factory=dict)  # claims in place of the right ones
    signing_key: ECKey | None = None


class IdentityProvider(Standin):
    def __init__(self):
        super().__init__(_Handler)
        self.key = ECKey.generate_key("P-256", {"kid": "one"})
        self.accounts, self.codes, self.access_tokens, self.refresh_tokens = {}, {}, {}, {}
        self.at_the_keyboard, self._ids = None, itertools.count(1)

    def add(self, login=None, **fields):
        number = next(self._ids)
        account = self.accounts[str(number)] = Account(number, login or f"person{number}", **fields)
        return account

    def token_for(self, account):
        self.access_tokens[token := secrets.token_urlsafe()] = account
        return token


class _Handler(Handler):
    def get(self):
        provider, url = self.server.standin, urlsplit(self.path)
        query, base = dict(parse_qsl(url.query)), provider.base_url
        if url.path == "/.well-known/openid-configuration":
            endpoints = {f"{name}_endpoint": f"{base}/{name}" for name in ("token", "userinfo")}
            endpoints |= {"authorization_endpoint": f"{base}/authorize", "jwks_uri": f"{base}/keys"}
            self.reply(200, {"issuer": base, "scopes_supported": ["openid", "offline_access"], **endpoints})
        elif url.path == "/keys":
            self.reply(200, KeySet([provider.key]).as_dict(private=False))
        elif url.path.endswith("/authorize"):
            account = provider.accounts.get(query.get("login")) or provider.at_the_keyboard
            provider.codes[code := secrets.token_urlsafe()] = (account, query)
            answer = urlencode({"code": code, "state": query["state"], "iss": base})
            self.send_head(302, {"Location": f"{query['redirect_uri']}?{answer}", "Content-Length": 0})
        else:
            account = provider.access_tokens.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
            is_valid = account and account.is_active
            self.reply(*((200, _about(account, url.path, int(query.get("page", 1)))) if is_valid else (401, {})))

    def post(self):
        provider, form = self.server.standin, dict(parse_qsl(self.read_body().decode()))
        basic = "Basic " + b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
        if self.headers.get("Authorization") != basic and form.get("client_secret") != CLIENT_SECRET:
            return self.reply(401, {"error": "invalid_client"})
        account, asked = provider.codes.pop(form.get("code"), (None, {}))
        proof = (create_s256_code_challenge(form.get("code_verifier", "")), form.get("redirect_uri"))
        if proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            account = provider.refresh_tokens.get(form.get("refresh_token"))
        if not (account and account.is_active):
            return self.reply(400, {"error": "invalid_grant"})
        if account.is_down:
            return self.reply(503, {})
        provider.refresh_tokens.pop(form.get("refresh_token"), None)
        claims = {"iss": provider.base_url, "aud": CLIENT_ID, "sub": str(account.id), "nonce": asked.get("nonce")}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 600, "groups": account.groups} | account.id_token
        id_token = jwt.encode({"alg": "ES256", "kid": "one"}, claims, account.signing_key or provider.key)
        tokens = {"access_token": provider.token_for(account), "id_token": id_token}
        if account.gets_refresh_token:
            tokens["refresh_token"] = secrets.token_urlsafe()
            provider.refresh_tokens[tokens["refresh_token"]] = account
        return self.reply(200, tokens)

    def reply(self, status, content):
        body = json.dumps(content).encode()
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(body)})
        self.wfile.write(body)


def _about(account, path, page):
    if path == "/userinfo":
        return {"sub": str(account.id), "preferred_username": account.login, **account.claims}
    version, route = path.removeprefix("/api/").split("/", 1)
    org_field, team_field = ("login", "slug") if version == "v3" else ("username", "name")
    if route == "user":
        return {"id": account.id, "username" if version == "v4" else "login": account.login}
    paths = [group.split("/") for group in account.groups]

    def id_of(*path):
        return account.group_ids.get(name := "/".join(path), zlib.crc32(name.encode())) or None

    def organisation(name):
        return {"id": id_of(name), org_field: name}

    rows = {
        "groups": [{"id": id_of(*path), "parent_id": id_of(*path[:-1]), "full_path": "/".join(path)} for path in paths],
        "user/orgs": [organisation(org) for org, *team in paths if not team],
        "user/teams": [
            {"id": id_of(org, *team), team_field: team[0], "organization": organisation(org)}
            for org, *team in paths
            if team
        ],
    }[route]
    return rows[(page - 1) * PAGE_SIZE :][:PAGE_SIZE]
