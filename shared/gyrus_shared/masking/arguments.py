"""Credentials that follow their name without an assignment: in a command, in SQL, or as a variable's default."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.credentials import assignment_spans, stands_in
from gyrus_shared.masking.spans import Span

_LOOK_BACK = 300
_VALUE = r"""(?P<secret>[^\s"'`\\]{1,500}+)"""
_WORD = r"""["']?(?P<secret>[^\s"'`\\;|]{1,500}+)"""
_NAME = r"(?P<name>[\w.-]{3,80}+)"
_VARIABLES = (
    # A Dockerfile's ENV NAME value
    re.compile(rf"""env (?<!\Senv ) *+{_NAME}[ \t]++["']?{_VALUE}["']?[ \t]*+$""", re.MULTILINE),
    # getenv("NAME", "value"), environ["NAME"] or "value", env.NAME || "value"
    re.compile(
        rf"""env(?:iron)?(?:(?:\.get|\.fetch)?[(\[]["']|\.){_NAME}"""
        rf"""(?:["'], ?(?:default ?= ?)?|(?:["'][)\]])? ?(?:\|\||\?\?|\?:|or) ?)["'`]{_VALUE}["'`]"""
    ),
)
_OPTION = re.compile(rf"--(?P<name>(?:[a-z]{{1,20}}+-){{0,3}}(?:pass[a-z]{{0,6}}+|secret|token|key))[= ]{_WORD}")
_SQL = (
    ("password '", re.compile(rf"password '(?<!\wpassword ')(?!:){_VALUE}'")),
    ("identified ", re.compile(rf"""identified (?:with \w{{1,40}}+ )?by ["'](?!:){_VALUE}["']""")),
)
_SQL_ACCOUNT = re.compile(r"\b(?:(?:create|alter) (?:user|role)|grant)\b")
_LOGIN = re.compile(rf"""-u(?<![^\s-]-u)(?:ser[ =]| ?)["']?[^\s:"']{{1,100}}+:(?!["']){_WORD}""")
_ENV_ENTRY = re.compile(
    rf"""name: ["']?{_NAME}["']?(?:,[ ]|[ \t]*+\n[ \t]++)value: ["']?(?P<secret>[^\s"'`\\,}}]{{1,500}}+)"""
)


def argument_spans(text: str, lowered: str) -> Iterator[Span]:
    for pattern in (_OPTION, *_VARIABLES) if "env" in lowered else (_OPTION,):
        for match in pattern.finditer(lowered):
            if _is_credential(match["name"], _secret(text, match)):
                yield match.span("secret")
    for hint, pattern in _SQL:
        if hint in lowered:
            for match in pattern.finditer(lowered):
                # In lower case these words are more often prose.
                is_sql = text[match.start() : match.start() + 8].isupper() or _SQL_ACCOUNT.search(_line_before(match))
                if is_sql and not stands_in(_secret(text, match)):
                    yield match.span("secret")
    for match in _LOGIN.finditer(lowered):
        before, value = _line_before(match), _secret(text, match)
        # Other commands take `user:group`, and a continued line does not say which command it belongs to.
        if not stands_in(value) and ("curl " in before or (not before.strip(" \t-") and _is_password(value))):
            yield match.span("secret")


def env_entry_spans(text: str) -> Iterator[Span]:
    """The `value:` after a secret `name:`, as Kubernetes lists a container's variables."""
    for match in _ENV_ENTRY.finditer(text):
        if _is_credential(match["name"], match["secret"]):
            yield match.span("secret")


def _is_credential(name: str, value: str) -> bool:
    """Whether the value would be masked if it were assigned to the name."""
    assignment = f'{name}="{value}"'.replace("\u0130", "I")
    return any(assignment_spans(assignment, assignment.lower()))


def _is_password(value: str) -> bool:
    return _is_credential("password", value)


def _secret(text: str, match: re.Match[str]) -> str:
    return text[slice(*match.span("secret"))]


def _line_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LOOK_BACK) : match.start()].rpartition("\n")[2]
