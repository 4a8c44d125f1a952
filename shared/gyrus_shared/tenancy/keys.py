"""API keys. Only a key's hash is stored."""

import hashlib

MIN_KEY_LENGTH = 24


def key_digest(key: str) -> bytes:
    # Keys are long and random, so a slow password hash would only add latency.
    return hashlib.sha256(key.encode(errors="replace")).digest()
