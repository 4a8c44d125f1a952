"""A real Gitea on loopback, with SQLite, driven through its API. It needs `gitea` on PATH."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.harness import eventually

ADMIN, PASSWORD = "root", "walrus-and-carpenter"

CONFIGURATION = """
WORK_PATH = {folder}
RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2
[webhook]
ALLOWED_HOST_LIST = loopback
[api]
MAX_RESPONSE_ITEMS = {page_size}
[actions]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, *, page_size=50):
        self.page_size = page_size

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="gitea-"))
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        (self.folder / "app.ini").write_text(
            CONFIGURATION.format(folder=self.folder, port=port, page_size=self.page_size)
        )
        program = shutil.which("gitea")
        assert program, "These tests need gitea on PATH."
        shutil.copy(program, self.folder)  # where another user can reach it
        self._run("migrate").wait()
        account = ("--username", ADMIN, "--password", PASSWORD, "--email", f"{ADMIN}@example.test")
        self._run("admin", "user", "create", "--admin", *account).wait()
        self._server = self._run("web")
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", auth=(ADMIN, PASSWORD), timeout=60, trust_env=False)
        eventually(self._answers)
        return self

    def __exit__(self, *_):
        self.http.close()
        self._server.kill()
        self._server.wait()
        shutil.rmtree(self.folder, ignore_errors=True)

    def api(self, method, route, /, **body):
        """As the site's admin."""
        reply = self.http.request(method, route, json=body or None)
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def token(self, *scopes, user=ADMIN):
        """Every user has the same password."""
        body = {"name": os.urandom(4).hex(), "scopes": list(scopes)}
        return self.http.post(f"/users/{user}/tokens", json=body, auth=(user, PASSWORD)).json()["sha1"]

    def add_user(self, name):
        account = {"username": name, "email": f"{name}@example.test", "password": PASSWORD}
        return self.api("POST", "/admin/users", **account, must_change_password=False)

    def add_organisation(self, name):
        return self.api("POST", "/orgs", username=name, visibility="private")

    def add_repo(self, path, git=None, *, private=True):
        """`git` is a GitRepo to push there."""
        owner, name = path.split("/")
        added = self.api("POST", f"/orgs/{owner}/repos", name=name, private=private, default_branch="main")
        if git:
            self.push(path, git)
        return added

    def push(self, path, git, branch="main", *, user=ADMIN):
        git.git("push", "--quiet", self.url.replace("//", f"//{user}:{PASSWORD}@") + f"/{path}.git", branch)

    def add_webhook(self, organisation, url, secret, events=("push", "repository")):
        delivery = {"url": url, "secret": secret, "content_type": "json"}
        hook = {"type": "gitea", "active": True, "config": delivery, "events": list(events)}
        return self.api("POST", f"/orgs/{organisation}/hooks", **hook)

    def _run(self, *args):
        # Gitea refuses to run as root.
        account = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        for path in (self.folder, self.folder / "app.ini"):
            os.chown(path, account.pw_uid, account.pw_gid)
        return subprocess.Popen(
            [self.folder / "gitea", "--config", self.folder / "app.ini", *args],
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "USER": account.pw_name},
            cwd=self.folder,
            user=account.pw_uid,
            group=account.pw_gid,
        )

    def _answers(self):
        with suppress(httpx.TransportError):
            return self.http.get("/version").is_success
        return False
