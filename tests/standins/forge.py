"""A forge on loopback: GitHub's and GitLab's lists of repositories, and real git over HTTP behind a token."""

import base64
import hashlib
import hmac
import itertools
import json
import os
import subprocess
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from joserfc import jwt
from joserfc.errors import JoseError
from joserfc.jwk import RSAKey

from tests.repositories import GitRepo
from tests.standins.loopback import Handler, Standin
from tests.standins.pull_requests import PullRequests


@dataclass
class Hosted:
    id: int
    git: GitRepo
    archived: bool = False
    fork: bool = False
    url: str | None = None  # to list in place of the real one
    status: int | None = None  # to answer git with
    headers: dict = field(default_factory=dict)  # that go with `status`
    pushed_at: str | None = None
    redirect: str | None = None
    stall: threading.Event | None = None  # git gets no answer until it is set
    stalls_on: bytes = b""  # only the requests that have this in their body
    stalled: list = field(default_factory=list)
    hang_ups: list = field(default_factory=list)  # stalled requests whose client went away


@dataclass
class App:
    """A GitHub App, whose installation is given the forge's token."""

    id: str
    installed_on: str
    key: rsa.RSAPrivateKey = field(default_factory=lambda: rsa.generate_private_key(65537, 2048))

    @property
    def pem(self):
        return self.key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()

    def signed(self, assertion):
        try:
            claims = jwt.decode(assertion, RSAKey.import_key(self.pem), ["RS256"]).claims
            required = {"essential": True}
            jwt.JWTClaimsRegistry(iat=required, exp=required, iss=required | {"value": self.id}).validate(claims)
        except (JoseError, ValueError):
            return False
        return claims["exp"] <= time.time() + 600


class Forge(Standin):
    """`faults` holds a status with its headers and perhaps a body, or None, for each coming request to the API."""

    def __init__(self, folder, *, token=None, page_size=100, user=None, app=None):
        super().__init__(_Handler)
        self.folder, self.token, self.page_size, self.user = Path(folder), token, page_size, user
        self.repos, self.faults, self.requests, self._ids = {}, [], [], itertools.count(1)
        self.pull_requests = PullRequests(self)
        self.url, self.app, self.tokens_issued = self.base_url, app, 0

    def __exit__(self, *_):
        for repo in self.repos.values():
            if repo.stall:
                repo.stall.set()
        super().__exit__()

    def add(self, path, files=None, **facts):
        """With no files, it is empty."""
        number = next(self._ids)
        repo = self.repos[path] = Hosted(number, GitRepo(self.folder / str(number), "--template="), **facts)
        if files:
            repo.git.commit(files)
        return repo

    def clone_url(self, path):
        return f"{self.url}/{path}.git"

    def describe(self, path, *, gitlab):
        repo = self.repos[path]
        url = repo.url or self.clone_url(path)
        facts = {"id": repo.id, "archived": repo.archived, "default_branch": "main"}
        if not gitlab:
            facts["pushed_at"] = repo.pushed_at
            return facts | {"full_name": path, "clone_url": url, "fork": repo.fork, "url": f"{self.url}/api"}
        facts |= {"forked_from_project": {"id": 0}} if repo.fork else {}
        return facts | {"path": path.rpartition("/")[2], "path_with_namespace": path, "http_url_to_repo": url}


def github_headers(secret, body, event="push"):
    signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
    return {"X-GitHub-Event": event, "X-Hub-Signature-256": f"sha256={signature}"}


class _Handler(Handler):
    protocol_version = "HTTP/1.0"  # a connection for each request, so that its end is the client hanging up

    def get(self):
        forge, url = self.server.standin, urlsplit(self.path)
        forge.requests.append((self.path, self.headers.get("Authorization")))
        if url.path.startswith("/api/"):
            self._list(forge, url.path, dict(parse_qsl(url.query)))
        else:
            self._git(forge, url)

    def post(self):
        self.get()

    def _list(self, forge, route, query):
        if fault := forge.faults.pop(0) if forge.faults else None:
            return self._reply(*(*fault, b"[]")[:3])
        if route.endswith(("/installation", "/access_tokens")):
            return self._as_app(forge, route)
        if forge.token and self.headers.get("Authorization") != f"Bearer {forge.token}":
            return self._reply(401)
        if reply := forge.pull_requests.answer(self.command, route, query, self.read_body):
            return self._reply(*reply)
        version, kind, *rest = route.split("/")[2:]
        if (kind, rest) == ("user", []):
            return self._reply(200, body=json.dumps({"login": forge.user}).encode())
        if kind in ("repos", "projects"):
            if (path := unquote("/".join(rest))) not in forge.repos:
                return self._reply(404)
            return self._reply(200, body=json.dumps(forge.describe(path, gitlab=version == "v4")).encode())
        owner = forge.user if kind == "user" else forge.app.installed_on if kind == "installation" else unquote(rest[0])
        paths = [path for path in forge.repos if path.startswith(f"{owner}/")]
        if not paths or (owner == forge.user) != kind.startswith("user"):
            return self._reply(404)
        page, headers = int(query.get("page", 1)), {}
        if page * forge.page_size < len(paths):
            link = {"Link": f'<{forge.url}{route}?{urlencode(query | {"page": page + 1})}>; rel="next"'}
            headers = link | ({"X-Next-Page": page + 1} if version == "v4" else {})
        shown = sorted(paths, key=lambda path: forge.repos[path].id)[(page - 1) * forge.page_size :][: forge.page_size]
        listed = [forge.describe(path, gitlab=version == "v4") for path in shown]
        body = {"total_count": len(paths), "repositories": listed} if kind == "installation" else listed
        return self._reply(200, headers, json.dumps(body).encode())

    def _as_app(self, forge, route):
        if not (forge.app and forge.app.signed(self.headers.get("Authorization", "").removeprefix("Bearer "))):
            return self._reply(401)
        if route == f"/api/v3/orgs/{forge.app.installed_on}/installation":
            return self._reply(200, body=b'{"id": 7}')
        if (self.command, route) == ("POST", "/api/v3/app/installations/7/access_tokens"):
            forge.tokens_issued += 1
            return self._reply(201, body=json.dumps({"token": forge.token}).encode())
        return self._reply(404)

    def _git(self, forge, url):
        path, suffix, rest = url.path[1:].partition(".git/")
        if not suffix:  # as GitLab does
            return self._reply(301, {"Location": forge.url + self.path.replace("/info/refs", ".git/info/refs")})
        body = self.read_body()
        given = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if forge.token and given.partition(":")[2] != forge.token:
            return self._reply(401, {"WWW-Authenticate": "Basic"})
        if not (repo := forge.repos.get(path)) or repo.status:
            return self._reply(repo.status, repo.headers) if repo else self._reply(404)
        if repo.redirect:
            return self._reply(302, {"Location": f"{repo.redirect}/{rest}?{url.query}"})
        if repo.stall and repo.stalls_on in body and not self._outlasts(repo):
            return None
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(repo.git.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": f"/.git/{rest}",
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return self._reply(int(headers.pop("Status", "200")[:3]), headers, content)

    def _outlasts(self, repo):
        """Whether the client is still there when the stall ends."""
        repo.stalled.append(self.path)
        self.connection.settimeout(0.1)
        while not repo.stall.is_set():
            try:
                self.connection.recv(1)
            except TimeoutError:
                continue
            except OSError:
                pass
            repo.hang_ups.append(self.path)
            return False
        self.connection.settimeout(None)
        return True

    def _reply(self, status, headers=None, body=b""):
        self.send_head(status, {**(headers or {}), "Content-Length": len(body)})
        self.wfile.write(body)
