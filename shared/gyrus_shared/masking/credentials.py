"""Credentials known by their place: in a URL, in a header, or assigned to a secret name."""

import re
from collections.abc import Iterator
from itertools import chain

from gyrus_shared.masking.spans import Span

_CREDENTIALS = (
    ("://", re.compile(r"""://[^\s:/?#"'`<>\[\]]{0,200}+:(?!\d++[?#,])(?P<secret>[^\s/"'`<>]{1,500})@(?=[\w\[${])""")),
    ("://", re.compile(r"://(?P<secret>[a-z0-9]{32,200}+)(?::x-oauth-basic|:)?@")),
    ("hooks.slack.com", re.compile(r"hooks\.slack\.com/services/t\w++/b\w++/(?P<secret>\w{20,}+)")),
    ("/api/webhooks/", re.compile(r"/api/webhooks/\d{17,20}/(?P<secret>[\w-]{60,}+)")),
)
_AUTHORIZATION = re.compile(
    r"""authorization["'`\]]{0,2}[ \t]*+[:=,]?>?[ \t]*+["'`]?(?P<scheme>bearer|basic|token|apikey) """
    r"(?P<secret>[\w.~+/-]{8,}+={0,2})"
)
_REFERENCE = re.compile(
    r"^[$%<\[{(*]\W*+[A-Za-z_.]++\W*+$|^\$[A-Z_0-9]++$|\$[{(]|\{\{|[#%]\{|^\{.*\}$|^%\(|^\W*+$|\[masked\]"
)
_URL_PLACEHOLDER = re.compile(r"(?:your|my)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|token)|x+", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|change.?(?:me|this|it)|replace|redacted|dummy|fake|your|xxxx|\*\*\*|\.\.\.|"
    r"^(?:(?:my|the|test|user|db|some|new|old|wrong)[_-]?)?"
    r"(?:pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|(?:api[_-]?)?key|test|foo|bar)[_-]?\d{0,3}$",
    re.IGNORECASE,
)


def credential_spans(text: str, lowered: str) -> Iterator[Span]:
    for hint, pattern in _CREDENTIALS:
        if hint in lowered:
            for match in pattern.finditer(lowered):
                value = text[slice(*match.span("secret"))]
                if not (_REFERENCE.search(value) or _URL_PLACEHOLDER.fullmatch(value)):
                    yield match.span("secret")
    if "authorization" in lowered:
        for match in _AUTHORIZATION.finditer(lowered):
            value = text[slice(*match.span("secret"))]
            if not stands_in(value) and (_is_scrambled(value) or value.endswith("=")):
                yield match.span("secret")


def stands_in(value: str) -> bool:
    """Whether the value is a reference to a secret, or a placeholder for one."""
    return bool(_REFERENCE.search(value) or _PLACEHOLDER.search(value))


_ASSIGNED_VALUE = (
    r"""(?:\\?["'`]\]?|\[\d{0,4}\])?"""
    r"(?P<operator>(?::[ \t]?[\w&' ]{1,20}+|[ \t]string)?[ \t]{0,40}+(?::=|=>|=)[ \t]{0,40}+"
    r'|[ \t]?:[ \t]{0,40}+|>|[ \t]{1,40}+(?="))'
    r"""(?=[bru@]?\\?(?P<quote>["'`])(?P<quoted>[^\s"'`\\]{6,}+)\\?(?P=quote)"""
    r"""|(?P<bare>[\w+/~][\w+/~.!@#$%^*-]{5,}+={0,2})(?P<after>[\s;&"'`<]|\Z))"""
)
# One pattern a word, since a search skips ahead only by a literal start.
_ASSIGNMENTS = tuple(
    re.compile(f"(?P<word>{word}){_ASSIGNED_VALUE}")
    for word in ("pass(?:w(?:or)?d|phrase)?", "pwd", "secret", "token", "key(?:_base)?")
)
_SECRET_KEY_NAME = re.compile(
    r"(?:api|access|secret|private|auth|signing|encryption|master|account|app|client|license|hmac|jwt)[_.-]?key"
)
_WORD = re.compile(r"(?:[A-Z]|(?<![A-Za-z]))[a-z]{2,}+")
_SIZED_TERM = re.compile(r"(?:u?int|float|bytes|string|utf|base|sha|md|aes|rsa|x|pkcs|oauth)-?\d+", re.IGNORECASE)
_CODE_OR_PATH = re.compile(r"^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^[.~]{0,2}/[a-z_.-]+/|://|^arn:|^[\w.]++\(.*\)$")


def assignment_spans(text: str, lowered: str) -> Iterator[Span]:
    for match in chain.from_iterable(pattern.finditer(lowered) for pattern in _ASSIGNMENTS):
        span = match.span("quoted" if match["quoted"] else "bare")
        before = text[max(0, match.start() - 40) : match.end("word")]
        name = re.split(r"[^\w.-]", before)[-1]
        if _is_credential(name, match, text[slice(*span)]):
            yield span


def _is_credential(name: str, match: re.Match[str], value: str) -> bool:
    word = match["word"]
    if word.startswith("key") and not _SECRET_KEY_NAME.search(name.lower()):
        return False
    if "public" in name.lower():
        return False
    if word == "pass" and name[-5:-4].isalpha() and not name.endswith("Pass"):
        return False
    if _is_code(name, match, value) or stands_in(value) or _CODE_OR_PATH.search(value):
        return False
    if word.startswith(("token", "key")):
        opaque = bool(match["quoted"]) and len(value) >= 20 and value.isalnum() and not value.isalpha()
        return opaque or (len(value) >= 16 and _is_scrambled(value))
    # A bare value may be a variable, except after an upper-case name as shells and Compose files write it.
    if match["quoted"] or (name.isupper() and match["operator"] in ("=", ": ")):
        letters = _SIZED_TERM.sub("", value)
        return bool(re.search(r"[A-Za-z]", letters) and re.search(r"[\d!@#]", letters)) or _is_scrambled(value)
    return len(value) >= 8 and _is_scrambled(value)


def _is_code(name: str, match: re.Match[str], value: str) -> bool:
    """Whether this is prose or an expression that merely has the shape of an assignment."""
    operator = match["operator"]
    if name.isupper():
        return bool(match["bare"]) and operator.endswith("= ") and match["after"] == ";"
    if match["quoted"]:
        return operator.isspace()
    return match["word"] in value.lower() or (operator.endswith(" ") and match["after"] == ";")


def _is_scrambled(value: str) -> bool:
    """Whether letters, digits and cases alternate as they do in no name or phrase."""
    value = _SIZED_TERM.sub("", value)
    if len(re.findall(r"\d[A-Za-z]|[A-Za-z](?=\d)", value)) >= 3:
        return True
    if len(re.findall(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value)) < 3:
        return False
    return sum(map(len, _WORD.findall(value))) < len(value) * 0.6
