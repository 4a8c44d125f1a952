"""Which servers an HTTP client trusts."""

import ssl

import httpx
import pytest

from gyrus_shared.errors import BadInput
from gyrus_shared.outbound.clients import http_client, tls_context
from tests.standins.certificates import Authority
from tests.standins.loopback import Handler, Standin


class Greeter(Handler):
    def get(self):
        self.send_head(204, {})


@pytest.fixture(autouse=True)
def fresh_context(monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    tls_context.cache_clear()
    yield
    tls_context.cache_clear()


@pytest.fixture
def company(tmp_path):
    return Authority(tmp_path / "company")


def status_of(server):
    with server, http_client(server.base_url) as client:
        return client.get(server.base_url).status_code


def test_every_authority_of_the_system_is_trusted():
    trusted = tls_context().get_ca_certs()
    assert trusted
    assert [each["subject"] for each in ssl.create_default_context().get_ca_certs() if each not in trusted] == []


def test_the_systems_store_counts_beside_a_named_file(company, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_DIR", str(company.folder))  # moves OpenSSL's system store
    monkeypatch.setenv("SSL_CERT_FILE", str(Authority(tmp_path / "other").file))
    assert status_of(Standin(Greeter, tls=company.server_context())) == 204


def test_a_named_file_is_trusted(company, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(company.file))
    assert status_of(Standin(Greeter, tls=company.server_context())) == 204


def test_an_unknown_authority_is_refused(company):
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        status_of(Standin(Greeter, tls=company.server_context()))


def test_a_missing_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(BadInput, match=r"absent\.pem \(SSL_CERT_FILE\)"):
        tls_context()


def test_this_machines_traffic_goes_past_a_proxy(monkeypatch):
    with Standin(Handler) as proxy:  # it would answer 501
        monkeypatch.setenv("HTTP_PROXY", proxy.base_url)
        assert status_of(Standin(Greeter)) == 204
