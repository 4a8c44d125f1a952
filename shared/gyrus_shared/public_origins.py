"""Where browsers reach the web app."""

import functools
import re

from gyrus_shared.errors import BadInput
from gyrus_shared.settings import settings

_ORIGIN = re.compile(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d{1,5})?")
_USUAL_PORT = {"http": ":80", "https": ":443"}


@functools.cache
def public_origins() -> tuple[str, ...]:
    """The origins in GYRUS_PUBLIC_URL, normalised as in a browser's Origin header."""
    urls = [url.strip().lower().removesuffix("/") for url in (settings().public_url or "").split(",") if url.strip()]
    if not all(map(_ORIGIN.fullmatch, urls)):
        raise BadInput("GYRUS_PUBLIC_URL must look like https://gyrus.example.com, with no path.")
    return tuple(url.removesuffix(_USUAL_PORT[url.partition(":")[0]]) for url in urls)
