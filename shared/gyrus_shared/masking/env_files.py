"""Finds secrets in files such as `.env`, where a name like PASSWORD is reason enough to mask its value."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.spans import Span

# The suffixes are listed, because any other may be a language's extension, as in env.py.
_VARIANT = (
    r"(?:local|dev|development|test|testing|ci|qa|stage|staging|prod|production|docker|secrets?"
    r"|example|sample|template|dist|defaults?|bak|backup|old|orig|save)"
)
ENV_FILE = re.compile(
    rf"\.env(?:rc)?(?:[._-].*)?|.*\.env(?:\.{_VARIANT})*|env(?:[._-]{_VARIANT})+"
    r"|\.flaskenv|\.dev\.vars|\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.git-credentials|\.s3cfg|\.my\.cnf"
)
_ENV_SETTING = re.compile(
    r"^[ \t#;]*+(?:(?:export|set|declare -x)[ \t]++)?(?://\S{1,200}:)?(?P<name>[\w.-]++)[ \t]*+[=:][ \t]*+",
    re.MULTILINE,
)
_ENV_VALUE = re.compile(
    r"""(?P<quote>"{3}|["'`])(?P<quoted>(?>\\.|(?!(?P=quote))[^\\])*+)(?P=quote)(?=[ \t\r;]*+(?:#|$))"""
    r"|(?!(?<=[ \t])#)(?P<bare>(?>\\\n|[^\s]|[ \t]++(?![#\s]|\Z))++)",
    re.MULTILINE | re.DOTALL,
)
_ENV_SECRET_NAME = re.compile(
    r"passw|passphrase|secret|token(?!iz)|credential|(?<!by)pass$|key$|"
    r"(?:^|[_.-])(?:pass|pwd?|keys?|auth|salt|pepper|pat|pin|dsn|creds|private|signature|webhook)\d*(?:$|[_.-])"
)
_ENV_HARMLESS_NAME = re.compile(
    r"(?<!webhook)[_.-](?:file|path|dir|url|uri|host|port|domain|endpoint|name|user|username|type|method|provider|header|"
    r"algorithm|enabled|required|length|size|limit|ttl|timeout|expiry|expires(?:_in)?|lifetime|seconds|minutes|days)$"
    r"|(?:^|[_.-])(?:public_key|max_tokens)$"
)
_ENV_HARMLESS_VALUE = re.compile(r"\$\{\w+\}|\$[A-Z_]+|true|false|True|False|")
_CREDENTIAL_LINES = (
    # .netrc
    re.compile(r"(?:^[ \t]*+|\blogin[ \t]++\S{1,200}+[ \t]++)password[ \t]++(?P<secret>[^\s=:]\S*+)", re.MULTILINE),
    re.compile(r"^[^\s:=]++:(?:\d++|\*):[^\s:]++:[^\s:]++:(?P<secret>.++)", re.MULTILINE),  # .pgpass
    re.compile(r"^[\w.@-]++:(?P<secret>(?:\$\w++\$|\{SHA\})\S++)", re.MULTILINE),  # .htpasswd
    re.compile(r"\A(?P<secret>[^\s=:#]{4,}+={0,2}(?<!\w=))\s*+\Z"),  # a file that is one secret
)


def env_spans(text: str) -> Iterator[Span]:
    position = 0
    while setting := _ENV_SETTING.search(text, position):
        position = setting.end()
        name = setting["name"].lower()
        if not _ENV_SECRET_NAME.search(name) or _ENV_HARMLESS_NAME.search(name):
            continue
        if value := _ENV_VALUE.match(text, position):
            position = value.end()
            group = "quoted" if value["quote"] else "bare"
            if not _ENV_HARMLESS_VALUE.fullmatch(value[group]):
                yield value.span(group)
    for pattern in _CREDENTIAL_LINES:
        yield from (match.span("secret") for match in pattern.finditer(text))
