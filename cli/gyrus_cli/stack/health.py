"""Whether the stack answers, and the ports it answers on."""

import contextlib
import http.client
import json
import socket

import psutil

from gyrus_cli.stack import state
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.programs import OPTIONAL
from gyrus_cli.stack.state import Launch, ProgramStatus


def unhealthy(home: Home, launch: Launch) -> list[str]:
    """The programs that are not working. The optional ones are named only when all the others work."""
    if not state.supervised(home):
        return ["supervisor"]
    statuses = state.load_statuses(home)
    if statuses.pop("migrate", ProgramStatus()).pid is not None:
        return ["migrate"]
    if dead := [name for name, status in statuses.items() if status.pid is None and name not in OPTIONAL]:
        return dead
    # Whoever else listens on that port, another home for one, must not be taken for us or be sent our key.
    if "gateway" not in statuses or not listens(statuses["gateway"].pid, launch.port):
        return ["gateway"]
    try:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", launch.port, timeout=10)) as connection:
            connection.request("GET", "/health")
            checks = json.load(connection.getresponse())["checks"]
    except (OSError, http.client.HTTPException, ValueError, KeyError):
        return ["gateway"]
    down = [name for name in checks if not checks[name] or (name in statuses and statuses[name].pid is None)]
    return essential(down) or down


def not_answering(home: Home, launch: Launch) -> list[str]:
    """The unhealthy programs whose processes are still alive."""
    names, statuses = unhealthy(home, launch), state.load_statuses(home)
    return [name for name in names if name not in statuses or statuses[name].pid]


def essential(names: list[str]) -> list[str]:
    return [name for name in names if name not in OPTIONAL]


def listens(pid: int | None, port: int) -> bool:
    try:
        sockets = psutil.Process(pid).net_connections("tcp4") if pid else []
    except psutil.Error:
        return False
    return any(each.status == psutil.CONN_LISTEN and each.laddr[1:] == (port,) for each in sockets)


def lost_a_port(home: Home, launch: Launch) -> bool:
    """Whether a service that has died finds one of its ports in other hands: two homes may pick the same one."""
    statuses = state.load_statuses(home)
    return any(
        name in statuses and statuses[name].exits and not _is_free(port) and not listens(statuses[name].pid, port)
        for name, port in [("gateway", launch.port), *launch.metrics_ports.items()]
    )


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as held:
        return [held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def first_free(*ports: int) -> int:
    return next((port for port in ports if _is_free(port)), ports[-1])


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True
