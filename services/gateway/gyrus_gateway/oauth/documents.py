"""Client ID metadata documents. Anyone can name one, so they are guarded as git hosts are."""

import json
import re
import threading
import time
from typing import Any, NamedTuple

import httpx
from cachetools import TLRUCache, cached

from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import Address
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.settings import settings

MAX_BYTES = 16 * 1024
TIMEOUT_SECONDS = 5
MAX_CACHE_SECONDS = 3600


class _Fetched(NamedTuple):
    document: dict[str, Any]
    max_age: int


def document_hosts() -> list[str]:
    return [host for host in settings().client_hosts.replace(",", " ").split() if host != "none"]


def fetch_document(url: str) -> dict[str, Any]:
    address = Address.parse(url)
    if not (address and address.scheme == "https" and address.path):
        raise BadInput("A client's id must look like https://HOST/PATH, with no credentials, query or fragment.")
    if not address.is_on(document_hosts()):
        raise BadInput(
            f"This server reads no client's metadata from {address.authority}. Its operator can add that host to"
            " GYRUS_CLIENT_HOSTS."
        )
    return _fetch(url).document


@cached(TLRUCache(maxsize=256, ttu=lambda _url, fetched, now: now + fetched.max_age), lock=threading.Lock())
def _fetch(url: str) -> _Fetched:
    body, deadline = b"", time.monotonic() + TIMEOUT_SECONDS
    headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
    try:
        with http_client(url, timeout=TIMEOUT_SECONDS, headers=headers) as http, http.stream("GET", url) as response:
            if response.status_code != 200:  # a redirect is not followed
                raise ValueError(f"it answered {response.status_code}")
            for chunk in response.iter_raw():
                if len(body := body + chunk) > MAX_BYTES or time.monotonic() > deadline:
                    raise ValueError(f"it takes over {MAX_BYTES:,} bytes or {TIMEOUT_SECONDS} s")
        document = json.loads(body)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, RecursionError) as error:
        raise BadInput(f"Cannot read the client's metadata at {url}: {error}.") from None
    if not (isinstance(document, dict) and document.get("client_id") == url):
        raise BadInput(f"The document at {url} does not give that address as its `client_id`.")
    control = response.headers.get("cache-control", "")
    max_age = None if re.search("no-store|no-cache", control) else re.search(r"\bmax-age=(\d{1,9})", control)
    return _Fetched(document, min(int(max_age[1]), MAX_CACHE_SECONDS) if max_age else 0)
