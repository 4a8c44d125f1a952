"""What `gyrus up` and `gyrus doctor` say about the stack and the machine."""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

import psutil

from gyrus_cli.client import Gateway
from gyrus_cli.login import login_in_use
from gyrus_cli.stack import health, identity, named_servers, processes, state
from gyrus_cli.stack.home import Home
from gyrus_shared.errors import GyrusError
from gyrus_shared.git_options import why_too_old
from gyrus_shared.providers import Provider, providers
from gyrus_shared.settings import Settings

MIN_FREE_BYTES = 1_000_000_000


class ProcessRow(TypedDict):
    name: str
    pid: int | None
    restarts: int
    metrics_url: str | None


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def process_rows(home: Home) -> list[ProcessRow]:
    launch = state.load_launch(home)
    if launch is None or not state.supervised(home):
        return []
    urls = {name: f"http://127.0.0.1:{port}/metrics" for name, port in launch.metrics_ports.items()}
    return [
        ProcessRow(name=name, pid=status.pid, restarts=status.exits, metrics_url=urls.get(name))
        for name, status in state.load_statuses(home).items()
        if name != "migrate"
    ]


def memory_mb(home: Home) -> dict[str, int]:
    """Memory by program, children included. Where the system tells, a shared page is counted once."""
    totals: dict[str, int] = {}
    for process, name in processes.find(home).items():
        with contextlib.suppress(psutil.NoSuchProcess):
            try:
                memory = process.memory_full_info()
                used = getattr(memory, "pss", memory.rss)
            except psutil.AccessDenied:
                used = process.memory_info().rss
            totals[name] = totals.get(name, 0) + used
    return {name: round(total / 1e6) for name, total in totals.items()}


def checks(home: Home, settings: Settings) -> Iterator[Check]:
    if settings.url:
        yield Check("gateway", True, "GYRUS_URL is set, so commands use that gateway and not the local stack")
    elif login := login_in_use():
        yield Check("gateway", True, f"commands use {login.url} and not the local stack, until `gyrus logout`")
    yield _check_git()
    yield from _check_home(home)
    if settings.database_url or settings.redis_url:
        try:
            named_servers.check(settings)
            yield Check("servers", True, "the servers named in the settings answer")
        except GyrusError as error:
            yield Check("servers", False, str(error))
    try:
        chosen = providers(settings)
    except GyrusError as error:
        yield Check("settings", False, str(error))
        return
    yield _check_stack(home, settings)
    yield from _check_providers(chosen)


def _check_git() -> Check:
    if git := shutil.which("git"):
        version = subprocess.run([git, "--version"], capture_output=True, text=True).stdout.strip()
        problem = why_too_old(version)
        return Check("git", not problem, problem or version)
    return Check("git", False, "git is not on PATH, and indexing needs it")


def _check_home(home: Home) -> Iterator[Check]:
    nearest = next(path for path in (home.path, *home.path.parents) if os.access(path, os.F_OK))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
    yield Check("home", writable, str(home.path) if writable else f"{nearest} is not a folder that can be written to")
    free = shutil.disk_usage(nearest).free
    yield Check("disk", free >= MIN_FREE_BYTES, f"{free / 1e9:.1f} GB free")


def _check_stack(home: Home, settings: Settings) -> Check:
    launch = state.load_launch(home)
    if launch is None or not state.supervised(home):
        if processes.find(home):
            return Check("stack", False, "its supervisor is gone; `gyrus up` or `gyrus down` clears what is left")
        return Check("stack", True, "not running; `gyrus up` starts it")
    if unhealthy := health.unhealthy(home, launch):
        advice = "free some space" if "disk" in unhealthy else f"see `gyrus logs {unhealthy[0]}`"
        return Check("stack", False, f"not working: {', '.join(unhealthy)}; {advice}")
    if reason := identity.difference(launch, settings, exact=True):
        return Check("stack", True, f"healthy at {launch.url}; `gyrus up` would restart it, as {reason}")
    return Check("stack", True, f"healthy at {launch.url}")


def _check_providers(chosen: list[Provider]) -> Iterator[Check]:
    """Through the gateway, since only a provider's own service holds its key. Starts nothing."""
    try:
        if gateway := Gateway.if_running():
            for each in gateway.post("/api/providers/check", {})["checks"]:
                yield Check(each["role"], each["ok"], each["detail"])
            return
    except GyrusError as error:
        yield Check("providers", False, f"not checked: {error}")
        return
    for provider in chosen:
        try:
            provider.key()
            yield Check(provider.role, True, f"{provider.name} is set, but not tried: run `gyrus up`, then this again")
        except GyrusError as error:
            yield Check(provider.role, False, str(error))
