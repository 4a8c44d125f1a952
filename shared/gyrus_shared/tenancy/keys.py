"""API keys. Only a key's hash is stored, and enough of its start to recognise it by."""

import hashlib
import secrets

MIN_KEY_LENGTH = 24
PREFIX_LENGTH = 10


def new_key() -> str:
    return f"gyr_{secrets.token_urlsafe(32)}"


def key_digest(key: str) -> bytes:
    # Keys are long and random, so a slow password hash would only add latency.
    return hashlib.sha256(key.encode(errors="replace")).digest()


def key_prefix(key: str) -> str | None:
    """None for a key of someone's own choosing, which may have no characters to spare."""
    return key[:PREFIX_LENGTH] if key.startswith("gyr_") and len(key) >= MIN_KEY_LENGTH + PREFIX_LENGTH else None
