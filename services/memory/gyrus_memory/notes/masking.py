"""Keeps secrets out of every field of a note."""

from collections.abc import Iterable

from gyrus_shared.errors import BadInput
from gyrus_shared.masking import TextKind, mask

LABEL_CHARS = 200


def masked(text: str) -> str:
    return mask(f"{text}\n", TextKind.TYPED).removesuffix("\n")


def masked_label(label: str) -> str:
    return masked(label)[:LABEL_CHARS]


def masked_tags(tags: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(masked_label, tags)))


def refuse_secret_names(**names: str | None) -> None:
    """Masking a name would make two different ones the same."""
    for field, name in names.items():
        if name and mask(name) != name:
            raise BadInput(f"`{field}` looks like a secret. Choose another name.")
