"""The one way to make an HTTP client, so that every request trusts the same authorities and uses the same proxies."""

import functools
import os
import ssl
import sys
from typing import Any

import httpx

from gyrus_shared.errors import BadInput
from gyrus_shared.outbound.addresses import is_loopback


def http_client(url: str, **options: Any) -> httpx.Client:
    """A client for the server at `url`. `options` are httpx's."""
    return httpx.Client(**_options_for(url), **options)


def async_http_client(url: str, **options: Any) -> httpx.AsyncClient:
    return httpx.AsyncClient(**_options_for(url), **options)


def _options_for(url: str) -> dict[str, Any]:
    if not is_loopback(url):
        return {"verify": tls_context()}
    # A proxy must not see this machine's own traffic. Plain HTTP is spared the 30 ms of loading certificates.
    trusting_nobody = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    return {"verify": trusting_nobody if url.startswith("http://") else tls_context(), "trust_env": False}


@functools.cache
def tls_context() -> ssl.SSLContext:
    """Trusts the system's authorities, as git does, and those of SSL_CERT_FILE or else of certifi."""
    import certifi

    if sys.platform == "darwin":  # OpenSSL cannot read the keychain
        import truststore

        context: ssl.SSLContext = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:
        context = ssl.create_default_context()
    bundle = os.environ.get("SSL_CERT_FILE") or certifi.where()
    try:
        context.load_verify_locations(bundle)
    except OSError as error:
        raise BadInput(f"Cannot read certificates from {bundle} (SSL_CERT_FILE): {error.strerror}.") from None
    return context
