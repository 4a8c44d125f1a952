"""Settings whose value is joined to its name by nothing but a space or a line break."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.assignments import is_credential
from gyrus_shared.masking.spans import Span

_NAME = r"(?P<name>[\w.-]{3,80}+)"
_VALUE = r"""["']?(?P<secret>[^\s"'<>]{4,500}+)(?<!:)["']?"""
_NEXT_LINE = r"[ \t]*+\n[ \t]*+"
_FORMS = (
    re.compile(rf"^[ \t]*+{_NAME}[ \t]++{_VALUE}[ \t]*+$", re.MULTILINE),  # a directive
    re.compile(rf"^(?P<indent> *+){_NAME}:[ \t]*+\n(?P=indent) ++(?![&*!#]){_VALUE}[ \t]*+$", re.MULTILINE),  # YAML
    re.compile(rf"<{_NAME}>{_NEXT_LINE}{_VALUE}{_NEXT_LINE}</"),
    re.compile(rf"""--{_NAME}["']?(?:{_NEXT_LINE}- |,\s{{0,80}}+)(?!["']?-){_VALUE}(?<![,\]])"""),  # arguments
)
_HINTS = ("pass", "secret", "token")


def loose_spans(text: str, lowered: str) -> Iterator[Span]:
    if not any(hint in lowered for hint in _HINTS):
        return
    for form in _FORMS:
        for match in form.finditer(text):
            # A plain word after "password" is as often a label or prose.
            if not match["secret"].isalpha() and is_credential(match["name"], match["secret"]):
                yield match.span("secret")
