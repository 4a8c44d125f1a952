"""Where browsers may come from. A request with a bearer is exempt: no page can borrow a key, as it can a cookie."""

import functools
import re

from starlette.datastructures import Headers

from gyrus_shared.errors import BadInput, Forbidden
from gyrus_shared.settings import settings

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?")
_ORIGIN = re.compile(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?")
_USUAL_PORT = {"http": ":80", "https": ":443"}


@functools.cache
def public_origins() -> tuple[str, ...]:
    """Spelt as a browser spells them."""
    urls = [url.strip().lower().removesuffix("/") for url in (settings().public_url or "").split(",") if url.strip()]
    if not all(map(_ORIGIN.fullmatch, urls)):
        raise BadInput("GYRUS_PUBLIC_URL must look like https://gyrus.example.com, with no path.")
    return tuple(url.removesuffix(_USUAL_PORT[url.partition(":")[0]]) for url in urls)


def check_host(headers: Headers) -> None:
    """Any other name may be a stranger's, pointed at this address."""
    host = headers.get("host", "").lower()
    if not (_LOOPBACK.fullmatch(host) or any(origin.endswith(f"//{host}") for origin in public_origins())):
        raise Forbidden("The web app is not served under this host name. An operator names it in GYRUS_PUBLIC_URL.")


def check_origin(headers: Headers) -> None:
    check_host(headers)
    host = headers["host"].lower()
    allowed = [*public_origins(), *([f"http://{host}"] if _LOOPBACK.fullmatch(host) else [])]
    # Browsers send no Origin with a GET to the page's own server.
    origin, site = headers.get("origin"), headers.get("sec-fetch-site", "same-origin")
    if site != "same-origin" or (origin is not None and origin.lower() not in allowed):
        raise Forbidden("Pages of another origin may not use a session. The web app's own is set by GYRUS_PUBLIC_URL.")
