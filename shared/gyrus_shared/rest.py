"""What the command and the MCP tools both need in order to call the gateway's routes."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

import httpx

from gyrus_shared.errors import GyrusError, Unavailable

LOCAL_ONLY_HEADER = "X-Gyrus-Local-Only"  # a request that has it reaches no provider
MAX_BODY_BYTES = 2**20

Json = dict[str, Any]


def segment(text: str) -> str:
    """Text as one part of a URL's path."""
    return quote(text, safe="", errors="replace").replace(".", "%2E")


def given(values: Mapping[str, Any]) -> Json:
    return {name: value for name, value in values.items() if value is not None}


def reply_of(response: httpx.Response, server: str) -> Json:
    """Raises the error that the gateway raised."""
    try:
        reply = response.json()
    except ValueError:
        reply = None
    if isinstance(reply, dict) and response.is_success:
        return reply
    if isinstance(reply, dict) and "detail" in reply:
        raise GyrusError.with_status(response.status_code, str(reply["detail"]))
    raise Unavailable(f"{server} answered {response.status_code}, and not as a Gyrus gateway does.")
