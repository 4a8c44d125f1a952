"""What a provider's refusal means, in words for whoever uses or runs Gyrus."""

from collections.abc import Mapping

from gyrus_shared.outbound.errors import ErrorKind, RequestFailed, classify_reply, error_message
from gyrus_shared.outbound.retry_after import retry_after
from gyrus_shared.providers.choice import Provider

QUOTED_CHARS = 300
LONGEST_WAIT_SECONDS = 3600

_IT_SAID = " It said: "


class ModelUnavailable(RequestFailed):
    """A model, hosted or local, gave no answer."""

    @property
    def loggable(self) -> str:
        """Without the provider's own words, which may repeat what it was sent."""
        return str(self).partition(_IT_SAID)[0]


def refusal(provider: Provider, status: int, headers: Mapping[str, str], body: str) -> ModelUnavailable:
    kind = classify_reply(status, headers, body)
    said = "" if kind is ErrorKind.BAD_KEY else quote(provider, body)  # some servers repeat a part of the key
    error = ModelUnavailable(_explanation(provider, kind, status) + said, kind)
    error.transient = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), error.transient)
    error.wait = retry_after(headers, LONGEST_WAIT_SECONDS) if error.transient else None
    return error


def quote(provider: Provider, error: object) -> str:
    message = error_message(error)
    if key := provider.key():
        message = message.replace(key, "[key]")
    return f'{_IT_SAID}"{message[:QUOTED_CHARS]}"' if message else ""


def _explanation(provider: Provider, kind: ErrorKind, status: int) -> str:
    name, setting = provider.name, f"GYRUS_{provider.role.upper()}"
    match kind:
        case ErrorKind.BAD_KEY:
            return f"{name} refused the key ({status}). Check {' or '.join(provider.key_variables)}."
        case ErrorKind.NO_CREDIT:
            return f"The account with {name} is out of credit, past its limit or suspended ({status})."
        case ErrorKind.NOT_FOUND:
            model = f"{provider.model}{' with zero data retention' if name == 'openrouter' else ''}"
            return f"{provider.url} does not serve {model} ({status}). Check {setting}_MODEL and {setting}_URL."
        case ErrorKind.TOO_LARGE if provider.role == "embedder":  # whose client has split the batch by then
            return f"{name} refuses even a short text as too large ({status})."
        case ErrorKind.TOO_LARGE:
            return f"The prompt is too large for {provider.model} ({status})."
        case ErrorKind.RATE_LIMITED:
            return f"{name} is limiting the rate ({status})."
        case ErrorKind.SERVER_ERROR:
            return f"{name} failed ({status})."
    return f"{name} rejected the request ({status})."
