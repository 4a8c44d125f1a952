"""Whether a value that is given to a secret's name is a secret."""

import re
from enum import Enum, auto


class Certainty(Enum):
    """How sure it is, from the syntax around it, that the value is the setting itself."""

    DOUBTFUL = auto()  # it may be a variable, or the next word of a sentence
    STRING = auto()  # a literal in code, which may be a label, a selector or a code
    SETTING = auto()


REFERENCE = re.compile(
    r"^[$%<\[{(*]\W*+[A-Za-z_.]++\W*+$|^\$[A-Z_0-9]++$|\$[{(]|\{\{|[#%]\{|^\{.*\}$|^%\(|^\W*+$|\[masked\]|<%|^@[\w.]++@$"
    r"|^%env\("
)
_PLACEHOLDER = re.compile(
    r"example|sample|placeholder|change.?(?:me|this|it)|replace|redacted|dummy|fake|your|xxxx|\*\*\*|\.\.\.|^<.*>$|^passw[a-z]*!$|"
    r"^(?:(?:my|the|test|user|db|some|new|old|wrong)[_-]?)?"
    r"(?:pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|(?:api[_-]?)?key|test|foo|bar)[_-]?\d{0,3}$",
    re.IGNORECASE,
)
# What settings and schemas put in a value's place.
_KEYWORD = re.compile(
    r"true|false|yes|no|on|off|null|nil|none|empty|auto|default|inherit|required|optional|(?:en|dis)abled?|todo|prompt"
    r"|str(?:ing)?|text|bool(?:ean)?|int(?:eger)?|hidden|bcrypt|plain(?:text)?|ENC\[.*|!.*",
    re.IGNORECASE,
)
_WORD = re.compile(r"(?:[A-Z]|(?<![A-Za-z]))[a-z]{2,}+")
_SIZED_TERM = re.compile(
    r"(?:u?int|float|bytes|string|utf|base|sha|md|aes|rsa|x|pkcs|oauth|argon|pbkdf)-?\d+", re.IGNORECASE
)
_PATH = re.compile(
    r"^[.~]{0,2}/[a-z_.-]+\d?/|^/[a-z/-]+$|://|^arn:|^(?:file|classpath|env|vault):|^[\w.]++\(.*\)$"
    r"|^[\w/-]++\.(?:html?|json|ya?ml|xml|txt|pem|key|svg|png|[jt]sx?)$"
)
_DOTTED = re.compile(r"[A-Za-z_]\w*+(?>\.[A-Za-z_]\w*+)++")
_VERSION = re.compile(r"[~^<>=v]*+\d++\.[\dx]++(?:\.[\dx]++(?:-[\w.]++)?)?")
_TAG = r"(?:input|form|div|span|label|button|section|a|p)"
_SELECTOR = re.compile(
    rf"(?=\.|.*[#\[])(?>{_TAG}(?!\w)|[#.][A-Za-z][\w-]*+|\[[\w-]++[^\]]*+\]|[>+~])++|@[a-z]\w*+|\.?//.+"
)
_NAMES_A_FIELD = re.compile(r"pass|pw|secret|token|login|input|field|^\D*+$", re.IGNORECASE)
_EXPRESSION = re.compile(r"^/?\^.*\$/?$|\(\?[=:]|\[(?:0-9|a-z|A-Z)|^[a-z]++(?>\|[a-z_]++(?::[\w,]++)?)++$")
_CODE = re.compile(
    r"[A-Z]{1,12}+\d?(?>[_.-][A-Z]++)*+[_.-]?\d{1,6}+|[a-z]++(?>[/_.-][a-z]++)++[/_.-]?\d{0,4}+[a-z]{0,2}+|\d\w{2,5}+"
)
_NAMES_A_FAILURE = re.compile(
    r"err|invalid|wrong|bad|weak|missing|expired|incorrect|fail|code|msg|icon|^e_", re.IGNORECASE
)
_NAMES_A_VARIABLE = re.compile(r"(?>[A-Z]++\d?_)++(?:PASSWORD|PASSPHRASE|PASS|SECRET|TOKEN|KEY)")
_MENTIONS_SECRET = re.compile(r"pass|pwd|secret|token|key", re.IGNORECASE)
_NAMES_A_RESOURCE = re.compile(r"existing|pull|tls|cert", re.IGNORECASE)
_RESOURCE = re.compile(r"[a-z][a-z\d]*+(?>[-.][a-z]++\d?)++")


def stands_in(value: str) -> bool:
    """Whether the value is a reference to a secret, or a placeholder for one."""
    return bool(REFERENCE.search(value) or _PLACEHOLDER.search(value))


def is_password(name: str, value: str, certainty: Certainty) -> bool:
    if _is_harmless(name, value):
        return False
    if certainty is Certainty.SETTING and _is_plain_password(name, value):
        return True
    if len(value) < 6 or " " in value or _DOTTED.fullmatch(value):
        return False
    if certainty is Certainty.STRING and _is_plain_word(name, value):
        return True
    if is_scrambled(value):
        return certainty is not Certainty.DOUBTFUL or len(value) >= 8
    letters = _SIZED_TERM.sub("", value)
    # Variables end in one digit, if any.
    sign = r"\d\d|\d[A-Za-z]|[!@#]" if certainty is Certainty.DOUBTFUL else r"[\d!@#]"
    return bool(re.search(r"[A-Za-z]", letters) and re.search(sign, letters))


def is_shared_secret(name: str, value: str, certainty: Certainty) -> bool:
    """A `secret` is as often the name of a Kubernetes Secret, or of an entry in a vault."""
    is_resource = _RESOURCE.fullmatch(value) is not None
    if is_resource and _NAMES_A_RESOURCE.search(name):
        return False
    if certainty is Certainty.SETTING and (len(value) < 8 or " " in value or (is_resource and name == "secret")):
        certainty = Certainty.STRING
    return is_password(name, value, certainty)


def is_token(name: str, value: str, certainty: Certainty) -> bool:
    if " " in value or _is_harmless(name, value):
        return False
    if len(value) >= 16 and is_scrambled(value) and (certainty is Certainty.SETTING or not _DOTTED.fullmatch(value)):
        return True
    if certainty is Certainty.SETTING and len(value) >= 16 and sum(map(str.isdigit, value)) >= 4:
        return True
    if certainty is Certainty.SETTING and name.lower() != "token" and not _DOTTED.fullmatch(value):
        has_digit = re.search(r"\d", _SIZED_TERM.sub("", value)) is not None
        is_phrase = value.isalpha() and len(value) >= 12 and not _MENTIONS_SECRET.search(value)
        return len(value) >= 8 and (has_digit or is_phrase)
    return certainty is not Certainty.DOUBTFUL and len(value) >= 20 and value.isalnum() and not value.isalpha()


def is_scrambled(value: str) -> bool:
    """Whether letters, digits and cases alternate as they do in no name or phrase."""
    value = _SIZED_TERM.sub("", value)
    if len(re.findall(r"\d[A-Za-z]|[A-Za-z](?=\d)", value)) >= 3:
        return True
    if len(re.findall(r"[a-z][A-Z]|[A-Z]{2}[a-z]", value)) < 3:
        return False
    return sum(map(len, _WORD.findall(value))) < len(value) * 0.6


def _is_plain_word(name: str, value: str) -> bool:
    """In code, a label has a capital and a field's name says what it is, which leaves a lower-case word a password."""
    if not re.fullmatch(r"[a-z]+", value) or _MENTIONS_SECRET.search(value) or _KEYWORD.fullmatch(value):
        return False
    return name.lower().endswith(("password", "passwd", "passphrase")) and not _NAMES_A_FAILURE.search(name)


def _is_plain_password(name: str, value: str) -> bool:
    if _KEYWORD.fullmatch(value) or len(value) < (6 if name.lower().endswith("pass") else 4):
        return False
    is_label = _MENTIONS_SECRET.search(value) and " " in value
    is_sentence = " " in value and value[0].isupper() and value[-1] in ".:?"
    is_attribute = _DOTTED.fullmatch(value) and not re.search(r"\d", value)
    return not (is_label or is_sentence or is_attribute or value.lower() == name.lower())


def _is_harmless(name: str, value: str) -> bool:
    """Whether it is something else that code gives to such names: a path, a selector, a pattern or an error's code."""
    value = value[:500]
    if stands_in(value) or _PATH.search(value) or _VERSION.fullmatch(value) or _EXPRESSION.search(value):
        return True
    if _SELECTOR.fullmatch(value) and _NAMES_A_FIELD.search(value):
        return True
    if _CODE.fullmatch(value) and (_NAMES_A_FAILURE.search(name) or re.match(r"(?:ERR|ERROR|AUTH)[_.-]", value)):
        return True
    return _NAMES_A_VARIABLE.fullmatch(value) is not None
