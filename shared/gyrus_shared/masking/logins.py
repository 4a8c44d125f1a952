"""Credentials known by their place: in a URL, a connection string, a header, or a tool's file of logins."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.encoded import decoded
from gyrus_shared.masking.spans import Span
from gyrus_shared.masking.values import REFERENCE, is_scrambled, stands_in

_IN_URLS = (
    re.compile(
        r"""://[^\s:/?#"'`<>\[\]]{0,200}+:(?!\d++[?#,])(?P<secret>[^\s/"'`<>]{1,500})@(?!sha256:)(?=[\w\[${])"""
    ),
    re.compile(r"://(?P<secret>[a-z0-9]{32,200}+)(?::x-oauth-basic|:)?@"),
)
# With a slash in its password, a login reads like a host, a port and a path.
_WITH_SLASH = re.compile(
    r"""://(?P<user>[^\s:/?#"'`<>\[\]]{0,200}+):(?P<secret>(?P<port>[^\s/"'`<>@]{0,200}+)/(?>[^\s"'`<>@:]|:(?!//)){0,200}+)"""
    r"@(?!sha256:)(?=[\w\[${])"
)
_DATABASE = re.compile(r"(?:postgres(?:ql)?|mysql|mariadb|mssql|mongodb|rediss?|amqps?|smtps?)(?:\+\w+)?\Z")
_NETWORK = re.compile(rf"(?:https?|ftps?|ssh)\Z|{_DATABASE.pattern}")
# No database has an @ in its name, so the password runs to the last one.
_WITH_AT = re.compile(r"""://[\w-]{0,100}+:(?P<secret>[^\s"'`<>@/]{0,200}+@[^\s"'`<>?,;:]{1,200})@(?=\w)""")
_PORT = re.compile(r"\d{1,5}|port|[$%{:].*")
_BEFORE_AN_AT = (
    ("@tcp(", re.compile(r""":(?P<secret>[^\s:"'`]{1,200})@tcp\(""")),  # Go's MySQL driver
    ("jdbc:oracle:", re.compile(r"""jdbc:oracle:\w{1,8}+:\w{1,40}+/(?P<secret>[^\s@"']{1,200}+)@""")),
)
_ELSEWHERE = (
    ("hooks.slack.com", re.compile(r"hooks\.slack\.com/services/t\w++/b\w++/(?P<secret>\w{20,}+)")),
    ("/api/webhooks/", re.compile(r"/api/webhooks/\d{17,20}/(?P<secret>[\w-]{60,}+)")),
    ("&sig=", re.compile(r"&sig=(?P<secret>[\w%+/-]{40,}+=?)")),  # Azure's shared access signatures
    ('"github-oauth"', re.compile(r'": ?"(?P<secret>[0-9a-f]{40})"')),  # Composer's auth.json
    ("bundle_", re.compile(r"""bundle_\w{0,80}?__\w{1,80}+: ["']?[\w.@-]{1,80}+:(?P<secret>[^\s"'/]++)""")),  # Bundler
    ('"kty"', re.compile(r'"(?:[dpqk]|d[pq]|qi)": ?"(?P<secret>[\w-]{20,}+)"')),  # the private parts of a JSON Web Key
)
_AUTHORIZATION = re.compile(
    r"""authorization["'`\]]{0,2}[ \t]*+[:=,]?>?[ \t]*+["'`]?(?P<scheme>bearer|basic|token|apikey) """
    r"(?P<secret>[\w.~+/-]{8,}+={0,2})"
)
# `user:password`, mostly in base64, as Docker, npm and Yarn keep it.
_AUTH = re.compile(r"""auth(?P<yarn>ident)?\\?["']?[ \t]?[:=][ \t]?\\?["']?(?P<secret>[\w+/:!@#.-]{8,2000}+={0,2})""")
_COOKIES = re.compile(r"""cookie["']?: ?.++""")
_SESSION = re.compile(r"(?:sess(?:ion)?(?:_?id)?|sid|auth)=(?P<secret>[\w%.+/:-]{16,}+)")
_URL_PLACEHOLDER = re.compile(r"(?:your|my)?[_-]?(?:pass(?:w(?:or)?d)?|pwd?|token)|x+", re.IGNORECASE)
_LOGIN = re.compile(r"[!-9;-~]*+:[ -~]++\n?")


def login_spans(text: str, lowered: str) -> Iterator[Span]:
    for match in _placed(text, lowered):
        value = text[slice(*match.span("secret"))]
        if not (REFERENCE.search(value) or _URL_PLACEHOLDER.fullmatch(value)):
            yield match.span("secret")
    if "cookie" in lowered:
        for header in _COOKIES.finditer(lowered):
            sessions = (match.span("secret") for match in _SESSION.finditer(lowered, *header.span()))
            yield from (span for span in sessions if is_scrambled(text[slice(*span)]))
    if "auth" in lowered:
        for match in _AUTHORIZATION.finditer(lowered):
            value = text[slice(*match.span("secret"))]
            if not stands_in(value) and (is_scrambled(value) or value.endswith("=") or _is_encoded_login(value)):
                yield match.span("secret")
        for match in _AUTH.finditer(lowered):
            value = text[slice(*match.span("secret"))]
            if _is_encoded_login(value) or (match["yarn"] and ":" in value and not stands_in(value)):
                yield match.span("secret")


def _placed(text: str, lowered: str) -> Iterator[re.Match[str]]:
    has_at = "@" in lowered
    if has_at and "://" in lowered:
        for pattern in _IN_URLS:
            yield from pattern.finditer(lowered)
        yield from (match for match in _WITH_SLASH.finditer(lowered) if _is_login(match, text))
        yield from (match for match in _WITH_AT.finditer(lowered) if _DATABASE.search(_scheme(match)))
    for hint, pattern in _BEFORE_AN_AT + _ELSEWHERE if has_at else _ELSEWHERE:
        if hint in lowered:
            yield from pattern.finditer(lowered)


def _is_login(match: re.Match[str], text: str) -> bool:
    scheme, user, secret = _scheme(match), match["user"], text[slice(*match.span("secret"))]
    if scheme.endswith("file") or (len(user) == 1 and not _NETWORK.search(scheme)):  # a drive's letter
        return False
    is_plain_name = "." not in user and user != "localhost"
    if (_DATABASE.search(scheme) or scheme.endswith("ftp")) and is_plain_name:
        return not re.search(r"\?\w++=", secret)
    if _PORT.fullmatch(match["port"]):
        is_base64 = re.fullmatch(r"[A-Za-z0-9+/=]++", secret) and re.search(r"[a-z][A-Z](?![a-z]{3})", secret)
        return is_plain_name and bool(is_base64)
    return not secret.endswith("/") or re.search(r"\d", secret) is not None


def _scheme(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 30) : match.start()]


def _is_encoded_login(value: str) -> bool:
    return _LOGIN.fullmatch(decoded(value) or "") is not None
