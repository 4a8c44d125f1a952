"""Secrets replaced by a fixed marker, found by pattern, with every line left where it was.

Each finder yields the spans to hide. Only key blocks and env values span lines, so masking a file piece by piece
after `mask_key_blocks` equals masking it whole. Quantifiers are possessive or bounded, which keeps the time linear.
"""

import base64
import re
from collections.abc import Iterable, Iterator
from itertools import chain

MARKER = "[masked]"

Span = tuple[int, int]


def mask(text: str, *, env_file: bool = False) -> str:
    """Whole lines of any text without their secrets. In an env file a secret name is enough to hide its value."""
    text = mask_key_blocks(text)
    if env_file:
        text = _hide(text, _env_values(text))
    # U+0130 is the one character whose lower case is longer, which would shift the spans.
    lowered = text.replace("\u0130", "I").lower()
    return _hide(text, chain(_tokens(text), _credentials(text, lowered), _assignments(text, lowered)))


def mask_key_blocks(text: str) -> str:
    """The text without the bodies of its private keys; the same object if it holds none."""
    for hint, opening in _KEY_OPENINGS:
        if hint in text:
            text = _hide(text, (span for match in opening.finditer(text) for span in _key_body(text, match.end())))
    return text


def is_env_file(path: str) -> bool:
    """Whether the file holds settings and credentials, one to a line."""
    return _ENV_FILE.fullmatch(path.rpartition("/")[2].lower()) is not None or path.endswith(".aws/credentials")


def _hide(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], "\n".join(line and MARKER for line in text[start:end].split("\n"))]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text


# Private keys

_KEY_OPENINGS = (
    ("PRIVATE KEY", re.compile(r"BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?----")),
    ("Private-Lines: ", re.compile(r"Private-Lines: \d+")),  # PuTTY
)
_KEY_BOUNDARY = re.compile(r"---- ?(?:BEGIN|END) |BEGIN [A-Z0-9 ]{0,30}PRIVATE|Private-(?:MAC|Lines)")
# Escapes are consumed on their own, so that the n of \n is not taken for base64.
_BASE64_RUN = re.compile(r"\\++[nrt]|(?P<run>(?:[A-Za-z0-9+/=]|\\/|\\u00(?:3[dD]|2[bB]))++)")
_KEY_LINE_CHARS = 32
# Room for headers such as DEK-Info before the body, and for quotes and indentation between its lines.
_KEY_HEADER_CHARS = 400
_KEY_GAP_CHARS = 160
_KEY_LINE_END = re.compile(r"""["'`\\<&]|[ \t\r]{0,80}+(?:\n|-|Private-MAC|\Z)""")


def _key_body(text: str, start: int) -> list[Span]:
    """The base64 lines that follow a key's first line, however they are quoted; none if it is only mentioned."""
    boundary = _KEY_BOUNDARY.search(text, start)
    stop = boundary.start() if boundary else len(text)
    lines: list[Span] = []
    short: list[Span] = []
    reach = start + _KEY_HEADER_CHARS
    for match in _BASE64_RUN.finditer(text, start, stop):
        if match.start() > reach or (not lines and text.startswith(MARKER, match.start() - 1)):
            break
        run = match["run"] or ""
        if len(run) >= _KEY_LINE_CHARS and (lines or _is_base64(run)):
            lines.append(match.span())
            short, reach = [], match.end() + _KEY_GAP_CHARS
        elif lines and len(run) > 2 and _KEY_LINE_END.match(text, match.end()):
            short.append(match.span())
    # The last line is short. Without a closing line only its padding tells it from the code that follows.
    closed = boundary is not None and stop <= reach
    return lines + [span for span in short if closed or text[span[1] - 1] == "="]


def _is_base64(run: str) -> bool:
    return len(run) / 4 <= sum(map(str.isupper, run)) and not run.isupper()


# Tokens that their issuers made recognisable


def _token(prefix: str, rest: str) -> tuple[str, re.Pattern[str]]:
    """The look-behind follows the prefix so that the search can skip ahead by the literal."""
    literal = re.escape(prefix)
    starts_word = rf"(?:(?<![A-Za-z0-9]{literal})|(?<=\\[nrt]{literal}))"
    return prefix, re.compile(rf"{literal}{starts_word}(?:{rest})", re.ASCII)


_TOKENS = (
    _token("gh", r"[pousr]_[A-Za-z0-9]{30,}+"),  # GitHub
    _token("github_pat_", r"\w{40,}+"),
    _token("gl", r"(?:pat|ptt|dt|rt|cbt|ft|imt|oas|soat|agent)-[\w-]{20,}+(?:\.\w\w\.\w{9})?"),  # GitLab
    _token("AKIA", r"[A-Z0-9]{16}\b"),  # AWS
    _token("ASIA", r"[A-Z0-9]{16}\b"),
    _token("xox", r"[abeoprs]-\d[A-Za-z0-9-]{15,}+"),  # Slack
    _token("xapp-", r"\d-[A-Za-z0-9-]{20,}+"),
    _token("sk_", r"(?:live|test)_[A-Za-z0-9]{16,}+"),  # Stripe
    _token("rk_", r"(?:live|test)_[A-Za-z0-9]{16,}+"),
    _token("whsec_", r"[A-Za-z0-9+/=]{24,}+"),
    _token("AIza", r"[\w-]{35,}+"),  # Google
    _token("GOCSPX-", r"[\w-]{24,}+"),
    _token("ya29.", r"[\w.-]{30,}+"),
    _token("sk-", r"(?:ant|proj|svcacct|admin|or-v1)-[\w-]{24,}+|[A-Za-z0-9]{32,}+"),  # Anthropic, OpenAI, OpenRouter
    _token("gsk_", r"[A-Za-z0-9]{48,}+"),  # Groq
    _token("hf_", r"[A-Za-z0-9]{34,}+"),  # Hugging Face
    _token("npm_", r"[A-Za-z0-9]{36,}+"),
    _token("pypi-", r"AgE[\w-]{40,}+"),
    _token("dckr_pat_", r"[\w-]{24,}+"),  # Docker Hub
    _token("SG.", r"[\w-]{22}\.[\w-]{43}"),  # SendGrid
    _token("shp", r"(?:at|ca|pa|ss)_[0-9a-f]{32}"),  # Shopify
    _token("dop_v1_", r"[0-9a-f]{64}"),  # DigitalOcean
    _token("hvs.", r"[A-Za-z0-9][\w-]{23,}+"),  # Vault
    _token("AGE-SECRET-KEY-1", r"[A-Z0-9]{58}"),
    _token("eyJ", r"(?<![_-]eyJ)[\w-]{8,}+\.eyJ[\w-]{4,}+\.[\w-]{16,}+"),  # JWT
    _token("gyr_", r"[\w-]{43,}+"),
)
_ENCODED_PEM = re.compile(r"LS0tLS1CRUdJTi[A-Za-z0-9+/]{50,}+={0,2}")


def _tokens(text: str) -> Iterator[Span]:
    for prefix, pattern in _TOKENS:
        if prefix in text:
            yield from (match.span() for match in pattern.finditer(text))
    # Kubernetes keeps whole PEM files in base64, certificates as well as keys.
    if "LS0tLS1CRUdJTi" in text:
        yield from (m.span() for m in _ENCODED_PEM.finditer(text) if b"PRIVATE" in base64.b64decode(m[0][:64]))


# Credentials known by their place in a URL or a header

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


def _credentials(text: str, lowered: str) -> Iterator[Span]:
    for hint, pattern in _CREDENTIALS:
        if hint in lowered:
            for match in pattern.finditer(lowered):
                value = text[slice(*match.span("secret"))]
                if not (_REFERENCE.search(value) or _URL_PLACEHOLDER.fullmatch(value)):
                    yield match.span("secret")
    if "authorization" in lowered:
        for match in _AUTHORIZATION.finditer(lowered):
            value = text[slice(*match.span("secret"))]
            if not _stands_in(value) and (_is_scrambled(value) or value.endswith("=")):
                yield match.span("secret")


def _stands_in(value: str) -> bool:
    """Whether the value is a reference to a secret, or a placeholder for one."""
    return bool(_REFERENCE.search(value) or _PLACEHOLDER.search(value))


# Literals assigned to secret names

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


def _assignments(text: str, lowered: str) -> Iterator[Span]:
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
    if _is_code(name, match, value) or _stands_in(value) or _CODE_OR_PATH.search(value):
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


# Env files

_ENV_FILE = re.compile(
    r"\.env(?:rc)?(?:[._-].*)?|.*\.env(?:\.(?:local|dev|development|test|staging|prod|production|example|sample))?"
    r"|\.flaskenv|\.dev\.vars|\.npmrc|\.pypirc|[._]netrc|\.pgpass|\.git-credentials|\.s3cfg|\.my\.cnf"
)
_ENV_SETTING = re.compile(
    r"^[ \t#;]*+(?:(?:export|set|declare -x)[ \t]++)?(?://\S{1,200}:)?(?P<name>[\w.-]++)[ \t]*+[=:][ \t]*+",
    re.MULTILINE,
)
_ENV_VALUE = re.compile(
    r"""(?P<quote>"{3}|["'`])(?P<quoted>(?:\\.|(?!(?P=quote))[^\\])*+)(?P=quote)(?=[ \t\r;]*+(?:#|$))"""
    r"|(?!(?<=[ \t])#)(?P<bare>(?:\\\n|[^\s]|[ \t]++(?![#\s]|\Z))++)",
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
    re.compile(
        r"(?:^[ \t]*+|\blogin[ \t]++\S{1,200}+[ \t]++)password[ \t]++(?P<secret>[^\s=:]\S*+)", re.MULTILINE
    ),  # .netrc
    re.compile(r"^[^\s:=]++:(?:\d++|\*):[^\s:]++:[^\s:]++:(?P<secret>.++)", re.MULTILINE),  # .pgpass
)


def _env_values(text: str) -> Iterator[Span]:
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
