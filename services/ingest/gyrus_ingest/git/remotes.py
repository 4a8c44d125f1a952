"""A repository at a URL. All of git's traffic starts here, with no more credentials than the tenant may use."""

import base64
import os
import re
import shutil
import tempfile
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from gyrus_ingest.git.command import GitFailed, git, git_or_nothing, own_environment, require_recent_git
from gyrus_ingest.git.http_trace import HttpReply, last_reply, tracing_to
from gyrus_ingest.git.rate_limits import Account
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared.errors import BadInput, GyrusError
from gyrus_shared.forges.addresses import PORTS, Address
from gyrus_shared.forges.credentials import Credential
from gyrus_shared.masking import mask
from gyrus_shared.outbound.retry_after import retry_after

MAX_FETCH_SECONDS = 2 * 3600
ONE_REF_SECONDS = 120

_FETCH_OPTIONS = ("--quiet", "--prune", "--no-write-fetch-head", "--no-recurse-submodules")

# How to run and how to reach the network. Nothing here says who the worker is.
_IMPERSONAL = re.compile(
    r"PATH|TMPDIR|LD_LIBRARY_PATH|GIT_EXEC_PATH|SSL_CERT_(FILE|DIR)|GIT_SSL_CA(INFO|PATH)|(?i:(https?|all|no)_proxy)"
)
_NOBODY = {"HOME": os.devnull, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "KRB5CCNAME": "MEMORY:"}
_TRANSIENT = re.compile(
    r"error: (5\d\d|408)|HTTP (5\d\d|408)|RPC failed|early EOF|hung up|unexpected disconnect|Empty reply"
    r"|Could not resolve|(Failed|unable) to connect|Connection (reset|refused|closed)|timed out|too slow|did not finish"
)
_REFUSED = re.compile(r"could not read (Username|Password)|Authentication failed|error: 40[13]")

_URL = "<url>"  # among git's arguments, where the repository's URL goes

# GitLab redirects a URL without `.git`. Remembering those saves a request each time.
_need_suffix: set[str] = set()


class _Redirected(BadInput):
    pass


class Unreachable(BadInput):
    """The remote could not be reached, for a reason that usually passes."""


@dataclass(frozen=True)
class Remote:
    url: str
    allowance: Allowance
    credential: Credential | None

    def __post_init__(self) -> None:
        self.allowance.require_host(self.url)

    @property
    def account(self) -> Account:
        return Account.at(self.url, self.allowance.tenant_id, self.credential)

    def list_refs(self) -> bytes:
        """Its branches and tags, one to a line, each after its hash."""
        return self._git(Path("/"), "ls-remote", "--refs", "--heads", "--tags", "--", _URL)

    def fetch(self, mirror: Path, stop: threading.Event | None = None) -> None:
        _prepare_mirror(mirror)
        # Branches and tags only: a forge's other refs hold strangers' unmerged pull requests.
        specs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        self._git(mirror, "fetch", *_FETCH_OPTIONS, "--", _URL, *specs, timeout=MAX_FETCH_SECONDS, stop=stop)
        listed = self._git(mirror, "ls-remote", "--symref", "--", _URL, "HEAD", stop=stop)
        if head := re.match(rb"ref: (refs/heads/\S+)", listed):
            git(mirror, "symbolic-ref", "HEAD", os.fsdecode(head[1]))

    def fetch_ref(self, folder: Path, ref: str, *, beside: Path) -> None:
        """Into an empty folder, which borrows what the mirror `beside` has already."""
        _prepare_mirror(folder)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(beside / "objects"))
        self._git(folder, "fetch", *_FETCH_OPTIONS, "--no-tags", "--", _URL, f"{ref}:{ref}", timeout=ONE_REF_SECONDS)

    def _git(self, folder: Path, *arguments: str, timeout: float = 40, stop: threading.Event | None = None) -> bytes:
        require_recent_git()
        self.account.require_unpaused()
        run = partial(self._run, folder, arguments, timeout, stop)
        if self.url in _need_suffix:
            return run(f"{self.url}.git")
        try:
            return run(self.url)
        except _Redirected:
            if not self.url.endswith(".git"):
                with suppress(BadInput):  # the first error names the URL that was given
                    output = run(f"{self.url}.git")
                    _need_suffix.add(self.url)
                    return output
            raise

    def _run(
        self, folder: Path, arguments: Sequence[str], timeout: float, stop: threading.Event | None, url: str
    ) -> bytes:
        secrets = (self.credential.token, _basic(self.credential)) if self.credential else ()
        with tempfile.TemporaryFile() as trace:
            try:
                return git(
                    folder,
                    *(url if argument == _URL else argument for argument in arguments),
                    timeout=timeout,
                    environment=self._environment() | tracing_to(trace.fileno()),
                    stop=stop,
                    secrets=secrets,
                    pass_fds=(trace.fileno(),),
                )
            except GitFailed as error:
                trace.seek(0)
                raise self._explained(str(error), last_reply(trace.read().decode(errors="replace")), secrets) from None

    def _explained(self, reason: str, reply: HttpReply, secrets: Sequence[str]) -> GyrusError:
        if reply.status == 429:
            return self.account.pause(retry_after(reply.headers))
        said = f"Cannot read the repository at {self.url}: {reason}"
        if 300 <= reply.status < 400:
            target = Address.parse(reply.headers.get("location", "").partition("/info/refs")[0])
            is_shown = target and target.is_web and not any(secret in target.url for secret in secrets)
            where = mask(target.url[:500]) if target and is_shown else "the URL that it leads to"
            return _Redirected(f"{said}. That is a redirect, which is not followed here: give {where}.")
        return (Unreachable if _TRANSIENT.search(reason) else BadInput)(said + self._advice(reason))

    def _environment(self) -> dict[str, str]:
        """The credential travels in it, since any user can read a command line, and a config file stays on disk."""
        environment, transports = own_environment(), set(PORTS)
        if not self.allowance.borrows_credentials:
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
        if not _REFUSED.search(reason):
            return ""
        return ". The token was refused." if self.credential else ". `gyrus credentials set` stores a token."


def _prepare_mirror(mirror: Path) -> None:
    for pattern in ("*.lock", "refs/**/*.lock", "reftable/*.lock", "objects/pack/tmp_*"):
        for stale in mirror.glob(pattern):  # left by a git that was killed
            stale.unlink(missing_ok=True)
    is_made = (mirror / "objects/pack").is_dir()  # which git makes last
    if is_made and git_or_nothing(mirror, "rev-parse", "--show-object-format") == b"sha256":
        shutil.rmtree(mirror)  # made by a git whose default is SHA-256, so no fetch into it can have worked
        is_made = False
    if not is_made:
        git(mirror.parent, "init", "--quiet", "--bare", "--template=", "--object-format=sha1", mirror.name)


def _basic(credential: Credential) -> str:
    return base64.b64encode(f"{credential.username}:{credential.token}".encode()).decode()
