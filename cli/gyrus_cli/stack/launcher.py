"""Start, repair and stop the stack. One command at a time does so; the others wait for it."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import asdict

from gyrus_cli.stack import GatewayAddress, health, identity, logs, named_servers, postgres, processes, programs, state
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.state import Launch, Program
from gyrus_shared.disk import require_disk_space
from gyrus_shared.errors import Conflict, Unavailable
from gyrus_shared.providers import providers
from gyrus_shared.settings import settings

USUAL_PORT = 8000
START_SECS = 300  # Postgres may have a crash to recover from, and a migration tables to rewrite
REPAIR_SECS = 30
SERVER_WAIT_SECS = 10
FAILURES_TO_GIVE_UP = 2
PORT_ATTEMPTS = 3
LOG_LINES = 10

_SERVERS = {"postgres": "Postgres", "redis": "Redis"}


def current_home() -> Home:
    return Home(settings().home)


def running(*, exact: bool = False) -> GatewayAddress | None:
    home = current_home()
    launch = state.load_launch(home)
    if launch is None or identity.difference(launch, settings(), exact=exact):
        return None
    unhealthy = health.unhealthy(home, launch)
    return None if (unhealthy if exact else health.essential(unhealthy)) else _address(home, launch)


def ensure_running(*, exact: bool = False) -> GatewayAddress:
    began = time.monotonic()
    if address := running(exact=exact):
        return address
    home = current_home()
    require_disk_space()  # a stack that was stopped now could not start again
    with explained(home):
        home.create(None if settings().database_url else postgres.server_id())
        with _launch_lock(home):
            named_servers.check(settings())
            if not exact:
                _await_servers(home, began + SERVER_WAIT_SECS)
            return _await_repair(home, exact) or _start(home, [] if exact else _displaced_by_restart(home))


def join() -> None:
    """Take on the settings of the stack's services, if it is up, to work beside them."""
    if state.supervised(home := current_home()):
        env = programs.service_env(home, settings())
        os.environ.clear()
        os.environ.update(env)
        settings.cache_clear()


def stop() -> bool:
    home = current_home()
    with explained(home), _launch_lock(home) if home.run.is_dir() else contextlib.nullcontext():
        was_running = bool(processes.find(home))
        _clear(home)
    return was_running


def _await_servers(home: Home, deadline: float) -> None:
    """A server that runs but does not answer may be recovering, or frozen. Only `gyrus up` restarts it."""
    launch = state.load_launch(home)
    if launch is None or identity.difference(launch, settings(), exact=False):
        return
    while silent := [_SERVERS[name] for name in health.not_answering(home, launch) if name in _SERVERS]:
        if time.monotonic() > deadline:
            raise Unavailable(f"{silent[0]} is not answering. Try again shortly, or restart it with `gyrus up`.")
        time.sleep(0.2)


def _await_repair(home: Home, exact: bool) -> GatewayAddress | None:
    """Give a live supervisor the time to finish starting, or to restart what died."""
    launch = state.load_launch(home)
    if launch is None or not state.supervised(home):
        return None
    reason = identity.difference(launch, settings(), exact=exact)
    if reason and not exact and identity.is_displaced(launch, settings()):
        raise Conflict(
            f"Another shell has restarted the local stack with its own settings ({reason}). `gyrus up` restarts it"
            f" with this one's. Put them in {home.path / '.env'}, so that every shell agrees."
        )
    if reason is None and (unhealthy := _await_health(home, launch, REPAIR_SECS)):
        reason = f"{' and '.join(unhealthy)} did not recover"
    if reason is None:
        return _address(home, launch)
    _say(f"Restarting the local stack: {reason}")
    return None


def _displaced_by_restart(home: Home) -> list[str]:
    launch = state.load_launch(home)
    if launch is None or not state.supervised(home):
        return []
    return sorted({*launch.displaced, launch.shell} - {identity.shell(settings())})


def _start(home: Home, displaced: list[str]) -> GatewayAddress:
    for provider in providers():
        provider.key()  # a missing one must not cost the stack that is running
    _say("Starting the local stack")
    try:
        for _ in range(PORT_ATTEMPTS):
            _clear(home)
            launch = _plan_launch(home, displaced)
            spawn_supervisor(home, launch, programs.prepare(home, settings(), launch))
            unhealthy = _await_health(home, launch, START_SECS)
            if not health.essential(unhealthy) and (address := _address(home, launch)):
                for name in unhealthy:
                    _say(f"The {name} did not start, so questions go without it. See `gyrus logs {name}`.")
                return address
            if not health.lost_a_port(home, launch):
                break
        raise Unavailable(_failure(home, unhealthy))
    except BaseException:  # Ctrl-C too: half a stack is of no use
        processes.stop_all(home)
        home.unlink()
        raise


def _clear(home: Home) -> None:
    processes.stop_all(home)
    if state.supervised(home):
        raise Unavailable(f"{home.path} is in use by a stack that cannot be stopped from here (another container's?)")
    state.forget_statuses(home)
    home.unlink()


def _plan_launch(home: Home, displaced: list[str]) -> Launch:
    services = programs.services(settings())
    spare, *metrics_ports = health.free_ports(1 + len(services))
    previous = state.load_launch(home)
    return Launch(
        port=health.first_free(USUAL_PORT, previous.port if previous else spare, spare),
        metrics_ports={service.name: port for service, port in zip(services, metrics_ports, strict=True)},
        installation=identity.installation(),
        code_changed_at=identity.code_changed_at(),
        settings=identity.digests(settings()),
        roles=[provider.role for provider in providers()],
        shell=identity.shell(settings()),
        displaced=displaced,
    )


def spawn_supervisor(home: Home, launch: Launch, to_run: list[Program]) -> None:
    home.link()
    state.save_launch(home, launch)
    # The supervisor inherits the lock, so it counts as alive from this moment.
    with state.locked(home.run / "supervisor.lock") as lock, logs.open_for_append(home, "supervisor") as output:
        subprocess.run(
            [*programs.PYTHON, "gyrus_cli.stack.supervisor", home.path],
            input=json.dumps([asdict(program) for program in to_run]).encode(),
            stdout=output,
            stderr=output,
            env=programs.inherited_env() | processes.mark(home, "supervisor"),
            cwd=home.run,
            pass_fds=[lock.fileno()],
            start_new_session=True,
            umask=0o077,
        )


def _await_health(home: Home, launch: Launch, secs: float) -> list[str]:
    """Waits until every program is healthy or waiting is pointless, and returns the unhealthy ones."""
    deadline = time.monotonic() + secs
    exits_before = {name: status.exits for name, status in state.load_statuses(home).items()}
    while unhealthy := health.unhealthy(home, launch):
        failing = [
            name
            for name, status in state.load_statuses(home).items()
            if status.pid is None and status.exits - exits_before.get(name, 0) >= FAILURES_TO_GIVE_UP
        ]
        if health.essential(unhealthy):  # a judge or writer that fails is no reason to give up on the rest
            failing = health.essential(failing)
        if failing or "supervisor" in unhealthy or time.monotonic() > deadline or health.lost_a_port(home, launch):
            return failing or unhealthy
        time.sleep(0.05)
    return []


def _failure(home: Home, unhealthy: list[str]) -> str:
    lines = [f"The local stack did not start: {' and '.join(unhealthy)} failed."]
    for name in unhealthy:
        lines += [f"End of {logs.path(home, name)}:", *(f"  {line[:500]}" for line in logs.tail(home, name, LOG_LINES))]
    return "\n".join(lines)


def _address(home: Home, launch: Launch) -> GatewayAddress | None:
    with contextlib.suppress(FileNotFoundError):
        if key := home.key_file.read_text(encoding="utf-8").strip():
            return GatewayAddress(launch.url, key, identity.other_provider(launch, settings()))
    return None  # the next start makes a new key


def _launch_lock(home: Home) -> contextlib.AbstractContextManager[object]:
    return state.locked(home.run / "launcher.lock", lambda: _say("Waiting for another gyrus command"))


@contextlib.contextmanager
def explained(home: Home) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise Unavailable(f"Cannot use {home.path} as GYRUS_HOME: {error.strerror or error}{where}") from None


def _say(message: str) -> None:
    print(message, file=sys.stderr)
