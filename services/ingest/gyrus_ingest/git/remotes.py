"""A repository at a URL. All of git's traffic starts here, with no more credentials than the tenant may use."""

import base64
import os
import re
import threading
from dataclasses import dataclass
from pathlib import Path

from gyrus_ingest.git.command import GitFailed, git, own_environment
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import PORTS, Address
from gyrus_shared.forges.credentials import Credential

MAX_FETCH_SECONDS = 2 * 3600

# How to run and how to reach the network. Nothing here says who the worker is.
_IMPERSONAL = re.compile(
    r"PATH|TMPDIR|LD_LIBRARY_PATH|GIT_EXEC_PATH|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|(?i:(https?|all|no)_proxy)"
)
_NOBODY = {"HOME": os.devnull, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "KRB5CCNAME": "MEMORY:"}
_TRANSIENT = re.compile(
    r"error: (5\d\d|408|429)|HTTP (5\d\d|408|429)|RPC failed|early EOF|hung up|unexpected disconnect|Empty reply"
    r"|Could not resolve|(Failed|unable) to connect|Connection (reset|refused|closed)|timed out|too slow|did not finish"
)
_REFUSED = re.compile(r"could not read (Username|Password)|Authentication failed|error: 40[13]")


class Unreachable(BadInput):
    """For a reason that tends to pass."""


@dataclass(frozen=True)
class Remote:
    url: str
    allowance: Allowance
    credential: Credential | None

    def __post_init__(self) -> None:
        self.allowance.require_host(self.url)

    def list_refs(self) -> bytes:
        """Its branches and tags, one to a line, each after its hash."""
        return self._git(Path("/"), "ls-remote", "--refs", "--heads", "--tags", "--", self.url)

    def fetch(self, mirror: Path, stop: threading.Event | None = None) -> None:
        for stale in (*mirror.glob("*.lock"), *mirror.glob("refs/**/*.lock"), *mirror.glob("objects/pack/tmp_*")):
            stale.unlink(missing_ok=True)  # left by a git that was killed
        if not (mirror / "objects/pack").is_dir():  # which git makes last
            git(mirror.parent, "init", "--quiet", "--bare", "--template=", mirror.name)
        options = ("--quiet", "--prune", "--no-write-fetch-head", "--no-recurse-submodules")
        # Branches and tags only: a forge's other refs hold strangers' unmerged pull requests.
        specs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        self._git(mirror, "fetch", *options, "--", self.url, *specs, timeout=MAX_FETCH_SECONDS, stop=stop)
        listed = self._git(mirror, "ls-remote", "--symref", "--", self.url, "HEAD", stop=stop)
        if head := re.match(rb"ref: (refs/heads/\S+)", listed):
            git(mirror, "symbolic-ref", "HEAD", os.fsdecode(head[1]))

    def _git(self, folder: Path, *arguments: str, timeout: float = 40, stop: threading.Event | None = None) -> bytes:
        secrets = (self.credential.token, _basic(self.credential)) if self.credential else ()
        try:
            return git(folder, *arguments, timeout=timeout, environment=self._environment(), stop=stop, secrets=secrets)
        except GitFailed as error:
            kind = Unreachable if _TRANSIENT.search(str(error)) else BadInput
            raise kind(f"Cannot read the repository at {self.url}: {error}{self._advice(str(error))}") from None

    def _environment(self) -> dict[str, str]:
        """The credential travels in it, since any user can read a command line, and a config file stays on disk."""
        environment, transports = own_environment(), set(PORTS)
        if not self.allowance.is_operators:
            environment = {name: value for name, value in environment.items() if _IMPERSONAL.fullmatch(name)} | _NOBODY
            transports.remove("ssh")
        # A redirect may lead to any host, and git would take the credential along. Off, so are HTTP alternates.
        follows = self.allowance.any_host and not self.credential
        config = [] if follows else [("http.followRedirects", "false")]
        if self.credential:
            origin = Address.on_the_web(self.url).origin
            header = f"Authorization: Basic {_basic(self.credential)}"
            config += [(f"http.{origin}/.extraHeader", header), ("credential.helper", "")]
        first = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for number, (key, value) in enumerate(config, first):
            environment |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        return environment | {"GIT_CONFIG_COUNT": str(first + len(config)), "GIT_ALLOW_PROTOCOL": ":".join(transports)}

    def _advice(self, reason: str) -> str:
        if re.search(r"error: 30\d", reason):
            return ". That is a redirect, which is not followed here: give the URL that it leads to."
        if not _REFUSED.search(reason):
            return ""
        return ". The token was refused." if self.credential else ". `gyrus credentials set` stores a token."


def _basic(credential: Credential) -> str:
    return base64.b64encode(f"{credential.username}:{credential.token}".encode()).decode()
