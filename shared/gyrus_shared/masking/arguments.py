"""Credentials that follow their name without an assignment: in a command, in SQL, or as a variable's default."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.assignments import is_credential
from gyrus_shared.masking.spans import Span
from gyrus_shared.masking.values import stands_in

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
_VARIABLE_OR_OPTION = re.compile(r"\$[a-z_]++$|-")
_IN_COMMAND = r"[^\n|;&]{0,200}?(?<= )"
# Commands, directives and calls that take a password whatever it looks like, by a text that they all hold.
_TAKERS = {
    " -p": (
        re.compile(rf"mysql(?:dump|admin)? {_IN_COMMAND}-p(?!\d++\s){_WORD}"),
        re.compile(rf"sshpass -p ?{_WORD}"),
        re.compile(rf" login {_IN_COMMAND}-p {_WORD}"),
    ),
    "redis-cli": (re.compile(rf"redis-cli {_IN_COMMAND}-a {_WORD}"),),
    "convertto-": (re.compile(rf"""convertto-securestring (?:-string )?["']{_VALUE}["']"""),),
    "pass": (
        re.compile(rf"-(?:store|key)pass {_WORD}"),
        re.compile(rf"requirepass (?<![^\n-]requirepass ){_WORD}"),
        re.compile(rf"\.password (?=\S{{0,80}}?\d){_VALUE}$", re.MULTILINE),  # Java's properties need no `=`
    ),
    "pw ": (re.compile(rf"pw (?:(?<=bindpw )|(?<=rootpw ))[ \t]*+{_WORD}[\"']?[ \t]*+$", re.MULTILINE),),
}
_USER_AND_PASSWORD = re.compile(rf"""\(["'][^"'\n]{{1,100}}+["'], ?["']{_VALUE}["']\)""")
_TAKES_A_LOGIN = ("auth", "auth=", "auth = ", "credential", "credentials")
# Calls that take a user and then a password.
_LOGIN_CALLS = [
    (call, re.compile(rf"""{call}\((?:[^,()\n]{{1,200}}+, ?){{{before}}}["']{_VALUE}["'][,)]"""))
    for call, before in (("login", 1), ("getconnection", 2), ("new pdo", 2), ("mysqli", 2), ("mysqli_connect", 2))
]


def argument_spans(text: str, lowered: str) -> Iterator[Span]:
    named = [_OPTION] * ("--" in lowered) + [*_VARIABLES] * ("env" in lowered)
    for pattern in named:
        for match in pattern.finditer(lowered):
            if is_credential(match["name"], _secret(text, match)):
                yield match.span("secret")
    for call, pattern in _LOGIN_CALLS:
        if call in lowered:
            calls = pattern.finditer(lowered)
            yield from (each.span("secret") for each in calls if is_credential("password", _secret(text, each)))
    for match in _taken(text, lowered):
        if not stands_in(value := _secret(text, match)) and not _VARIABLE_OR_OPTION.match(value):
            yield match.span("secret")
    for match in _LOGIN.finditer(lowered):
        before, value = _line_before(match), _secret(text, match)
        # Other commands take `user:group`, and a continued line does not say which command it belongs to.
        is_continued = not before.strip(" \t-") and is_credential("password", value)
        if not stands_in(value) and ("curl " in before or is_continued):
            yield match.span("secret")


def _taken(text: str, lowered: str) -> Iterator[re.Match[str]]:
    for hint, patterns in _TAKERS.items():
        if hint in lowered:
            for pattern in patterns:
                yield from pattern.finditer(lowered)
    if "auth" in lowered or "credential" in lowered:
        calls = _USER_AND_PASSWORD.finditer(lowered)
        yield from (call for call in calls if lowered.endswith(_TAKES_A_LOGIN, 0, call.start()))
    for hint, pattern in _SQL:
        if hint in lowered:
            for match in pattern.finditer(lowered):
                # In lower case these words are more often prose.
                if text[match.start() : match.start() + 8].isupper() or _SQL_ACCOUNT.search(_line_before(match)):
                    yield match


def _secret(text: str, match: re.Match[str]) -> str:
    return text[slice(*match.span("secret"))]


def _line_before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - _LOOK_BACK) : match.start()].rpartition("\n")[2]
