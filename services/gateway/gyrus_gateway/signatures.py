"""Whether a webhook's delivery comes from someone who has its secret."""

import base64
import binascii
import hashlib
import hmac
import re
import time
from collections.abc import Mapping

LEEWAY_SECONDS = 300  # of GitLab's signed time

_HEADERS = ("x-hub-signature-256", "webhook-signature", "x-gitlab-token")


def offers_proof(headers: Mapping[str, str]) -> bool:
    return any(name in headers for name in _HEADERS)


class SignatureCheck:
    """Is fed the body as it arrives, so that a stranger's is never held in memory."""

    def __init__(self, headers: Mapping[str, str], secret: str) -> None:
        self._headers, self._secret = headers, secret
        self._github = hmac.new(secret.encode(), digestmod="sha256")
        self._sent_at = headers.get("webhook-timestamp", "")
        prefix = f"{headers.get('webhook-id', '')}.{self._sent_at}."
        self._gitlab = hmac.new(_signing_key(secret), prefix.encode(), "sha256")

    def update(self, chunk: bytes) -> None:
        self._github.update(chunk)
        self._gitlab.update(chunk)

    def holds(self) -> bool:
        github, signatures, token = (self._headers.get(name, "") for name in _HEADERS)
        signed = f"v1,{base64.b64encode(self._gitlab.digest()).decode()}"
        is_recent = (
            re.fullmatch(r"[0-9]{1,12}", self._sent_at) and abs(time.time() - int(self._sent_at)) <= LEEWAY_SECONDS
        )
        by_signing_token = [_same(each, signed) for each in signatures.split()] if is_recent else []
        return any([_same(github, f"sha256={self._github.hexdigest()}"), _same(token, self._secret), *by_signing_token])


def _signing_key(secret: str) -> bytes:
    try:
        return base64.b64decode(secret[6:], validate=True) if secret.startswith("whsec_") else secret.encode()
    except binascii.Error:
        return secret.encode()


def _same(given: str, expected: str) -> bool:
    """By digest, so that the time taken does not even tell the length."""
    return hmac.compare_digest(hashlib.sha256(given.encode()).digest(), hashlib.sha256(expected.encode()).digest())
