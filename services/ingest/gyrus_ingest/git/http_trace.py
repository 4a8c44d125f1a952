"""Git does not report a reply's status or headers, so they are read from its trace of curl."""

import re
from typing import NamedTuple

_HEADER = re.compile(r"<= Recv header: (?:HTTP/\S+ (?P<status>\d{3}).*|(?P<name>[\w-]+): *(?P<value>.*?))\s*$")


class HttpReply(NamedTuple):
    status: int
    headers: dict[str, str]  # by lower-case name


def tracing_to(descriptor: int) -> dict[str, str]:
    """Git's environment for it. Credentials are left out."""
    return {"GIT_TRACE_CURL": f"/dev/fd/{descriptor}", "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}


def last_reply(trace: str) -> HttpReply:
    """Its status is 0 if there was none, as over ssh."""
    reply = HttpReply(0, {})
    for found in filter(None, map(_HEADER.search, trace.splitlines())):
        if found["status"]:
            reply = HttpReply(int(found["status"]), {})
        else:
            reply.headers[found["name"].lower()] = found["value"]
    return reply
