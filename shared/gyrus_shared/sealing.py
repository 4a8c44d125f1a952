"""Secrets at rest: AES-256-GCM under GYRUS_SECRET_KEY. Of several keys the first seals, and any of them opens."""

import os
from typing import NamedTuple

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from gyrus_shared.errors import Conflict
from gyrus_shared.settings import settings

MIN_KEY_CHARS = 32

# A sealed secret is the key's id, a nonce, and the ciphertext.
_ID_BYTES, _NONCE_BYTES = 4, 12


class _Key(NamedTuple):
    id: bytes
    cipher: AESGCM


def seal(secret: str, tenant_id: int, purpose: str) -> bytes:
    """It opens only for the same tenant and purpose, so a copy in another row is of no use."""
    key, nonce = _keys()[0], os.urandom(_NONCE_BYTES)
    return key.id + nonce + key.cipher.encrypt(nonce, secret.encode(), f"{tenant_id} {purpose}".encode())


def unseal(sealed: bytes, tenant_id: int, purpose: str) -> str:
    nonce, ciphertext = sealed[_ID_BYTES:][:_NONCE_BYTES], sealed[_ID_BYTES + _NONCE_BYTES :]
    for key in _keys():
        try:
            return key.cipher.decrypt(nonce, ciphertext, f"{tenant_id} {purpose}".encode()).decode()
        except InvalidTag:
            continue
    raise Conflict("A stored secret was sealed with another GYRUS_SECRET_KEY. Put that key back, or store it again.")


def sealing_key_id() -> bytes:
    """What newly sealed secrets start with."""
    return _keys()[0].id


def _keys() -> list[_Key]:
    texts = [text.strip() for text in (settings().secret_key or "").split(",")]
    if any(len(text) < MIN_KEY_CHARS for text in texts):
        raise Conflict(
            f"This server cannot keep secrets until its operator sets GYRUS_SECRET_KEY, for the gateway and ingest, to"
            f" at least {MIN_KEY_CHARS} random characters. `make secrets` writes one."
        )
    derive = (HKDF(SHA256(), _ID_BYTES + 32, None, b"gyrus secrets").derive(os.fsencode(text)) for text in texts)
    return [_Key(derived[:_ID_BYTES], AESGCM(derived[_ID_BYTES:])) for derived in derive]
