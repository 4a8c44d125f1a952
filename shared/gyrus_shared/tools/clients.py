"""How long a reply may be before a client stops showing it to its model."""

import re

# VS Code puts a longer one in a file and shows a preview. Codex cuts out the middle.
_INLINE_BYTES = {
    re.compile(r"(?i)^(visual studio code|vs ?code|code - oss)|copilot"): 8 * 1024,
    re.compile(r"(?i)codex"): 10_000,
}


def inline_bytes(client: str) -> int | None:
    """By the name that it gives. None if it takes the usual size."""
    return next((most for name, most in _INLINE_BYTES.items() if name.search(client)), None)
