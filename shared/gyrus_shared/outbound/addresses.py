"""Where a URL leads."""

import ipaddress
from urllib.parse import urlsplit


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def is_protected(url: str) -> bool:
    """Whether a secret that is sent there stays off the network, or is encrypted."""
    return url.startswith("https://") or (url.startswith("http://") and is_loopback(url))
