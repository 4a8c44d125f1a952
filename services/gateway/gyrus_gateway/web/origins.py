"""Where browsers may come from. A request with a bearer is exempt: no page can borrow a key, as it can a cookie."""

import re

from starlette.datastructures import Headers

from gyrus_shared.errors import Forbidden
from gyrus_shared.public_origins import public_origins

_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d{1,5})?")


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
