"""Tokens that their issuers made recognisable."""

import base64
import re
from collections.abc import Iterator

from gyrus_shared.masking.spans import Span


def _token(prefix: str, rest: str) -> tuple[str, re.Pattern[str]]:
    """The look-behind follows the prefix so that the search can skip ahead by the literal."""
    literal = re.escape(prefix)
    starts_word = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal}))"
    return prefix, re.compile(rf"{literal}{starts_word}(?:{rest})", re.ASCII)


_TOKENS = (
    _token("gh", r"[pousr]_[A-Za-z0-9]{30,}+"),  # GitHub
    _token("github_pat_", r"\w{40,}+"),
    _token("gl", r"(?:pat|ptt|dt|rt|cbt|ft|imt|oas|soat|agent)-[\w-]{20,}+(?:\.\w\w\.\w{9})?"),  # GitLab
    _token("AKIA", r"[A-Z0-9]{16}\b"),  # AWS
    _token("ASIA", r"[A-Z0-9]{16}\b"),
    _token("xox", r"[abeoprs]-\d[A-Za-z0-9-]{15,}+"),  # Slack
    _token("xapp-", r"\d-[A-Za-z0-9-]{20,}+"),
    _token("sk_", r"(?:live|test)_[A-Za-z0-9]{16,}+"),  # Stripe
    _token("rk_", r"(?:live|test)_[A-Za-z0-9]{16,}+"),
    _token("whsec_", r"[A-Za-z0-9+/=]{24,}+"),
    _token("AIza", r"[\w-]{35,}+"),  # Google
    _token("GOCSPX-", r"[\w-]{24,}+"),
    _token("ya29.", r"[\w.-]{30,}+"),
    _token("sk-", r"(?:ant|proj|svcacct|admin|or-v1)-[\w-]{24,}+|[A-Za-z0-9]{32,}+"),  # Anthropic, OpenAI, OpenRouter
    _token("gsk_", r"[A-Za-z0-9]{48,}+"),  # Groq
    _token("hf_", r"[A-Za-z0-9]{34,}+"),  # Hugging Face
    _token("npm_", r"[A-Za-z0-9]{36,}+"),
    _token("pypi-", r"AgE[\w-]{40,}+"),
    _token("dckr_pat_", r"[\w-]{24,}+"),  # Docker Hub
    _token("SG.", r"[\w-]{22}\.[\w-]{43}"),  # SendGrid
    _token("shp", r"(?:at|ca|pa|ss)_[0-9a-f]{32}"),  # Shopify
    _token("dop_v1_", r"[0-9a-f]{64}"),  # DigitalOcean
    _token("hvs.", r"[A-Za-z0-9][\w-]{23,}+"),  # Vault
    _token("AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    _token("eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{16,}+"),  # JWT
    _token("gyr_", r"[\w-]{43,}+"),
)
_ENCODED_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}+={0,2}")


def token_spans(text: str) -> Iterator[Span]:
    for prefix, pattern in _TOKENS:
        if prefix in text:
            yield from (match.span() for match in pattern.finditer(text))
    # Kubernetes keeps whole PEM files in base64, certificates as well as keys.
    if "LS0tLS1CRUdJTi" in text:
        yield from (m.span() for m in _ENCODED_PEM.finditer(text) if b"PRIVATE" in base64.b64decode(m[0][:64]))
