"""The private port on which one service process serves its metrics and its health."""

from collections.abc import Callable, Iterable
from itertools import chain
from wsgiref.types import StartResponse, WSGIEnvironment

from prometheus_client import REGISTRY, Metric, make_wsgi_app, start_http_server
from prometheus_client.registry import Collector

from gyrus_shared.errors import BadInput
from gyrus_shared.logs import log_as_json
from gyrus_shared.settings import settings

SECONDS_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.4, 1, 2.5, 5, 10, 30, 60)

OtherProcesses = Callable[[], Iterable[tuple[str, list[Metric]]]]  # gives the name and the metrics of each

_other_processes: list[OtherProcesses] = []


class _AllProcesses(Collector):
    def collect(self) -> Iterable[Metric]:
        families = {family.name: family for family in REGISTRY.collect()}
        for process, theirs in chain.from_iterable(others() for others in _other_processes):
            for family in theirs:
                samples = [each._replace(labels=each.labels | {"process": process}) for each in family.samples]
                empty = Metric(family.name, family.documentation, family.type, family.unit)
                families.setdefault(family.name, empty).samples += samples
        return families.values()


_metrics = make_wsgi_app(_AllProcesses())
_health_checks: list[Callable[[], bool]] = []


def observe(service: str) -> None:
    """Starts JSON logs and opens the port. Call once, as the process starts."""
    log_as_json(service)
    if address := settings().metrics_address:
        host, _, port = address.rpartition(":")
        try:
            server, _ = start_http_server(int(port), host or "127.0.0.1")
        except (OSError, ValueError, OverflowError) as error:
            raise BadInput(f"Cannot serve metrics on GYRUS_METRICS_ADDRESS={address}: {error}") from None
        server.set_app(_private_port)


def check_health_with(check: Callable[[], bool]) -> None:
    """Until a process has named a check, it is still starting."""
    _health_checks.append(check)


def include_metrics_of(others: OtherProcesses) -> None:
    _other_processes.append(others)


def _private_port(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if environ["PATH_INFO"] != "/health":
        page: Iterable[bytes] = _metrics(environ, start_response)
        return page
    status = "200 OK" if _health_checks and all(check() for check in _health_checks) else "503 Service Unavailable"
    start_response(status, [("Content-Type", "text/plain")])
    return [f"{status}\n".encode()]
