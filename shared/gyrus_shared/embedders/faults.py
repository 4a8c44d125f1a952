"""What a provider's refusal means, in words for whoever runs Gyrus."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum

from gyrus_shared.embedders.model import ModelUnavailable
from gyrus_shared.providers import Provider
from gyrus_shared.providers.retry_after import retry_after

QUOTED_CHARS = 300
LONGEST_WAIT = 3600

_OVERSIZE = re.compile(
    r"max allowed tokens per submitted batch|batch size|at most \d+ items|too (long|large|many)|context.(length|window)"
    r"|max(imum)?.{0,30}(tokens|length)|less than \d+ tokens",
    re.IGNORECASE,
)
_DIMENSIONS = re.compile(r"dimension|matryoshka", re.IGNORECASE)


class Kind(StrEnum):
    KEY = "key"
    CREDIT = "credit"
    MODEL = "model"
    OVERSIZE = "oversize"
    DIMENSIONS = "dimensions"
    REJECTED = "rejected"
    MALFORMED = "malformed"
    RATE = "rate"
    SERVER = "server"
    UNREACHABLE = "unreachable"
    SLOW = "slow"


class Fault(ModelUnavailable):
    def __init__(self, kind: Kind, explanation: str, wait: float | None = None) -> None:
        transient = kind in (Kind.RATE, Kind.SERVER, Kind.UNREACHABLE, Kind.SLOW)
        super().__init__(explanation, transient=transient, wait=wait)
        self.kind = kind


def refusal(provider: Provider, key: str | None, status: int, headers: Mapping[str, str], body: str) -> Fault:
    name, message = provider.name, _message(body, key)
    said = f' It said: "{message[:QUOTED_CHARS]}"' if message else ""
    if status == 401:  # not quoted: some servers repeat a part of the key
        return Fault(Kind.KEY, f"{name} refused the key (401). Check {' or '.join(provider.key_variables)}.")
    if status == 402 or "insufficient_quota" in body:
        return Fault(Kind.CREDIT, f"The account with {name} is out of credit ({status}).{said}")
    if status == 404 or 300 <= status < 400:
        where = f"{provider.url} does not serve {provider.model} ({status})"
        return Fault(Kind.MODEL, f"{where}. Check GYRUS_EMBEDDER_MODEL and GYRUS_EMBEDDER_URL.{said}")
    if status == 429:
        return Fault(Kind.RATE, f"{name} is limiting the rate (429).{said}", retry_after(headers, LONGEST_WAIT))
    # llama.cpp reports an input that is too large as a 500.
    if status == 413 or (status in (400, 422, 500) and _OVERSIZE.search(message)):
        return Fault(Kind.OVERSIZE, f"{name} refuses even a short text as too large ({status}).{said}")
    if status in (408, 409) or status >= 500:
        return Fault(Kind.SERVER, f"{name} failed ({status}).{said}", retry_after(headers, LONGEST_WAIT))
    kind = Kind.DIMENSIONS if _DIMENSIONS.search(message) else Kind.REJECTED
    return Fault(kind, f"{name} rejected the request ({status}).{said}")


def _message(body: str, key: str | None) -> str:
    try:
        error = json.loads(body)
    except (ValueError, RecursionError):
        error = "" if body.lstrip().startswith("<") else body  # a proxy's page tells nothing
    while isinstance(error, dict | list) and error:
        if isinstance(error, list):
            error = error[0]
        elif "msg" in error:  # a failed validation, whose other fields repeat the input
            error = f"{error.get('loc', '')} {error['msg']}"
        else:
            error = error.get("error") or error.get("message") or error.get("detail")
    text = str(error or "").replace(key, "[key]") if key else str(error or "")
    return "".join(filter(str.isprintable, " ".join(text[: 10 * QUOTED_CHARS].split())))
