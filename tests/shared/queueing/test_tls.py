"""A Redis behind TLS must prove who it is, to Celery too."""

import socket
import subprocess
from contextlib import contextmanager

import pytest
from kombu.exceptions import OperationalError

from gyrus_cli.stack import health, install, postgres
from gyrus_shared.queueing import queues
from tests.harness import eventually
from tests.shared.providers.environment import configure
from tests.standins.certificates import Authority

__all__ = ["configure"]


@contextmanager
def redis_with(certificate, stack):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    program, (port,) = install.location(stack.layout, postgres.server_id()) / "bin/redis-server", health.free_ports(1)
    tls = [
        "--tls-port",
        port,
        "--tls-cert-file",
        certificate,
        "--tls-key-file",
        certificate,
        "--tls-auth-clients",
        "no",
    ]
    command = [program, "--port", 0, "--bind", "127.0.0.1", "--save", "", *tls]
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL) as server:
        try:
            eventually(listens)
            yield f"rediss://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def connect(configure, stack, tmp_path):
    """Celery's connection to a Redis with this certificate, where only `ours` is trusted."""

    def connect(certificate, ours):
        with redis_with(certificate, stack) as url:
            configure(GYRUS_REDIS_URL=url, SSL_CERT_FILE=ours.file)
            with queues.celery_app.__wrapped__().connection_for_write() as connection:
                connection.ensure_connection(max_retries=0)
                return connection.connected

    return connect


def test_a_trusted_certificate_is_accepted(connect, tmp_path):
    ours = Authority(tmp_path / "ours")
    assert connect(ours.issue(), ours)


def test_another_authoritys_certificate_is_refused(connect, tmp_path):
    with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
        connect(Authority(tmp_path / "theirs").issue(), Authority(tmp_path / "ours"))


def test_another_hosts_certificate_is_refused(connect, tmp_path):
    ours = Authority(tmp_path / "ours")
    with pytest.raises(OperationalError, match="mismatch"):
        connect(ours.issue("redis.example"), ours)
