"""The ways in which a request to another server fails, and which of them a reply or an exception stands for."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum

import httpx

from gyrus_shared.errors import GyrusError
from gyrus_shared.outbound.retry_after import retry_after


class ErrorKind(StrEnum):
    NO_KEY = "no_key"  # so nothing was sent
    BAD_KEY = "bad_key"
    FORBIDDEN = "forbidden"
    BLOCKED = "blocked"  # by a firewall in front of the server
    NO_CREDIT = "no_credit"
    NOT_FOUND = "not_found"  # the address, or the model
    TOO_LARGE = "too_large"
    INVALID = "invalid"
    MALFORMED = "malformed"  # the reply cannot be used
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    LOST = "lost"  # sent, but the connection broke before the reply was whole


TRANSIENT = frozenset(
    {ErrorKind.RATE_LIMITED, ErrorKind.SERVER_ERROR, ErrorKind.UNREACHABLE, ErrorKind.TIMED_OUT, ErrorKind.LOST}
)

# Servers agree on statuses but not on the fields of an error, and a router passes on another's error as text. So
# these look for words.
_TOO_LARGE = re.compile(
    r"context.(length|size|window)|(?<!took )(?<!taking )too.(long|large)|too many (tokens|inputs|items|texts)"
    r"|\bmax(imum)? .{0,30}(tokens|length)|max_(completion_|new_)?tokens.{0,40}(>|<=)|less than \d+ tokens"
    r"|batch size|at most \d+ items"
)
_NO_SUCH_MODEL = re.compile(r"(unknown|invalid|not a valid) model|model \S* ?(not found|does not exist)")
_QUOTA_SPENT = re.compile(r"insufficient_quota|enforced_spend_limit_reached")  # a 429 that waiting does not cure
_BUDGET_SPENT = re.compile(r"budget|credit|limit exceeded")
_EXAMINED_CHARS = 16_384


class RequestFailed(GyrusError):
    status = 503

    def __init__(
        self, detail: str, kind: ErrorKind | None = None, *, wait: float | None = None, transient: bool | None = None
    ) -> None:
        super().__init__(detail)
        self.kind = kind
        self.wait = wait  # seconds before which there is no point in trying again
        self.transient = kind in TRANSIENT if transient is None else transient  # it may pass by itself within seconds


def classify_reply(status: int, headers: Mapping[str, str], body: str) -> ErrorKind:
    """The kind of error that an unsuccessful reply stands for."""
    # A failed validation repeats the input, whose words must not be taken for the server's.
    text = (error_message(body) if status == 422 else body[:_EXAMINED_CHARS]).lower()
    asks_to_wait = retry_after(headers) is not None
    if status == 413 or "max_tokens_exceeded" in text or (status in (400, 422, 500) and _TOO_LARGE.search(text)):
        return ErrorKind.TOO_LARGE  # llama.cpp reports it as a 500
    if status == 412 or (status == 402 and not asks_to_wait) or _QUOTA_SPENT.search(text):
        return ErrorKind.NO_CREDIT
    if status in (402, 429):
        return ErrorKind.RATE_LIMITED
    if status == 403:
        return _classify_forbidden(text, is_limited=asks_to_wait or headers.get("x-ratelimit-remaining") == "0")
    if status == 401:
        return ErrorKind.BAD_KEY
    if status in (404, 405, 501) or 300 <= status < 400 or (status == 400 and _NO_SUCH_MODEL.search(text)):
        return ErrorKind.NOT_FOUND
    if status in (408, 409) or status >= 500:
        return ErrorKind.SERVER_ERROR
    return ErrorKind.INVALID if status >= 400 else ErrorKind.MALFORMED


def _classify_forbidden(text: str, *, is_limited: bool) -> ErrorKind:
    if "<html" in text or "<!doctype html" in text:
        return ErrorKind.BLOCKED
    if is_limited or "rate limit" in text:  # as GitHub reports one
        return ErrorKind.RATE_LIMITED
    return ErrorKind.NO_CREDIT if _BUDGET_SPENT.search(text) else ErrorKind.FORBIDDEN


def classify_exception(error: httpx.HTTPError | TimeoutError) -> ErrorKind:
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return ErrorKind.UNREACHABLE
    return ErrorKind.TIMED_OUT if isinstance(error, httpx.TimeoutException | TimeoutError) else ErrorKind.LOST


def name_of(error: httpx.HTTPError | TimeoutError) -> str:
    """Names the exception without quoting it, since its text may repeat what the server sent."""
    if isinstance(error, httpx.ConnectError) and "CERTIFICATE_VERIFY_FAILED" in str(error):
        return "its certificate is not trusted; see SSL_CERT_FILE"
    return type(error).__name__


def error_message(error: object) -> str:
    """The server's own sentence, on one line, from an error's body or its parsed JSON. It may repeat what was sent."""
    if isinstance(text := error, str):
        try:
            error = json.loads(text)
        except (ValueError, RecursionError):
            error = "" if text.lstrip().startswith("<") else text  # a proxy's page tells nothing
    while isinstance(error, dict | list) and error:
        if isinstance(error, list):
            error = error[0]
        elif "msg" in error:  # a failed validation, whose other fields repeat the input
            error = f"{error.get('loc', '')} {error['msg']}"
        else:
            error = error.get("error") or error.get("message") or error.get("detail")
    return "".join(filter(str.isprintable, " ".join(str(error or "")[:_EXAMINED_CHARS].split())))
