"""JSON logs and the Prometheus endpoint of one service process."""

import logging
import sys

import structlog
from prometheus_client import start_http_server

from gyrus_shared.errors import BadInput
from gyrus_shared.settings import settings

SECONDS_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.25, 0.4, 1, 2.5, 5, 10, 30, 60)


def observe(service: str) -> None:
    """Call once, as the process starts."""
    _log_as_json(service)
    if address := settings().metrics_address:
        host, _, port = address.rpartition(":")
        try:
            start_http_server(int(port), host or "127.0.0.1")
        except (OSError, ValueError, OverflowError) as error:
            raise BadInput(f"Cannot serve metrics on GYRUS_METRICS_ADDRESS={address}: {error}") from None


def _log_as_json(service: str) -> None:
    stamps: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        lambda _logger, _method, entry: {"service": service, **entry},
        structlog.processors.format_exc_info,
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(processors=[*stamps, render], logger_factory=structlog.WriteLoggerFactory(sys.stderr))

    libraries = logging.StreamHandler(sys.stderr)
    libraries.setFormatter(structlog.stdlib.ProcessorFormatter(processor=render, foreign_pre_chain=stamps))
    logging.basicConfig(handlers=[libraries], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
