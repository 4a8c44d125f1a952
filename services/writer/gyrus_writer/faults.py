"""What went wrong with a provider, in words for the person who asked, and whether trying again can help."""

import json
import re
from collections.abc import Mapping

import structlog

from gyrus_shared.messages.writer import Outcome
from gyrus_shared.providers import Provider
from gyrus_shared.providers.retry_after import retry_after

log = structlog.get_logger()

QUOTED_CHARS = 300

EMPTY = "The model's reply was empty."
ENDINGS = {
    Outcome.CUT_OFF: "The model reached its limit of tokens (GYRUS_WRITER_MAX_TOKENS, GYRUS_WRITER_CONTEXT).",
    Outcome.REFUSED: "The model, or its provider's filter, refused to answer.",
}

_IT_SAID = " It said: "
_TOO_LARGE = re.compile(
    r"context.(length|size|window)|prompt is too (long|large)|maximum.{0,20}tokens|too many tokens|request_too_large"
    r"|max_(completion_|new_)?tokens.{0,40}(too large|>|<=)",
    re.IGNORECASE,
)
# These come as a 429, but waiting does not cure them.
_OUT_OF_CREDIT = re.compile(r"enforced_spend_limit_reached|insufficient_quota")


class Fault(Exception):
    def __init__(self, explanation: str, *, transient: bool = False, wait: float | None = None) -> None:
        super().__init__(explanation)
        self.transient, self.wait = transient, wait


class TooLarge(Fault):
    """The prompt and the answer together do not fit the model's context."""


def log_fault(fault: Fault) -> None:
    """Without the provider's own words, which may repeat the prompt."""
    log.warning("provider failed", fault=type(fault).__name__, cause=str(fault).partition(_IT_SAID)[0])


def from_response(provider: Provider, key: str | None, status: int, headers: Mapping[str, str], body: str) -> Fault:
    try:
        said = _quote(json.loads(body), key)
    except (ValueError, RecursionError):
        said = "" if body.lstrip().startswith("<") else _quote(body, key)  # a proxy's page tells nothing
    name, wait = provider.name, retry_after(headers)
    if status == 401:  # not quoted: some servers repeat a part of the key
        return Fault(f"{name} refused the key (401). Check {' or '.join(provider.key_variables)}.")
    if (status == 402 and wait is None) or status == 412 or _OUT_OF_CREDIT.search(body):
        return Fault(f"The account with {name} is out of credit, past its limit or suspended ({status}).{said}")
    if status == 413 or (status in (400, 422) and _TOO_LARGE.search(body)):
        return TooLarge(f"The prompt is too large for {provider.model} ({status}).{said}")
    if status == 404 or 300 <= status < 400:
        where = f"{provider.url} does not serve {provider.model} ({status})"
        return Fault(f"{where}. Check GYRUS_WRITER_MODEL and GYRUS_WRITER_URL.{said}")
    transient = status in (402, 408, 409, 429) or status >= 500
    what = "is limiting the rate" if status == 429 else "failed" if transient else "rejected the request"
    transient = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), transient)
    return Fault(f"{name} {what} ({status}).{said}", transient=transient, wait=wait)


def from_event(provider: Provider, key: str | None, error: object) -> Fault:
    """An error inside a stream that began well."""
    if _TOO_LARGE.search(str(error)):
        return TooLarge(f"The prompt is too large for {provider.model}.{_quote(error, key)}")
    return Fault(f"{provider.name} failed while answering.{_quote(error, key)}", transient=True)


def _quote(error: object, key: str | None) -> str:
    while isinstance(error, dict):
        error = error.get("error") or error.get("message") or error.get("detail")
    text = str(error or "").encode(errors="replace").decode()
    text = " ".join((text.replace(key, "[key]") if key else text).split())
    return f'{_IT_SAID}"{text[:QUOTED_CHARS]}"' if text else ""
