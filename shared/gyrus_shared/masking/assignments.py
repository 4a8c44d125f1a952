"""Values that are given to a secret's name: assigned, set, or paired with it."""

import re
from collections.abc import Iterator

from gyrus_shared.masking.kinds import TextKind
from gyrus_shared.masking.spans import Span
from gyrus_shared.masking.values import Certainty, is_password, is_shared_secret, is_token

NAME_CHARS = 120

# One pattern a word, since a search skips ahead only by a literal start.
_WORDS = {
    "pass": "pass(?:w(?:or)?d|phrase)?",
    "pw": "pwd?",
    "secret": "secret",
    "credential": "credentials",
    "psk": "psk",
    "token": "token",
    "key": "key(?:_base|-data)?",
}
# What may follow the word in a name. Any other qualifier, as in `password_admin`, leaves the value in doubt.
_SUFFIX = (
    r"(?:[_.-]?(?:\d\d?|prod|production|dev|staging|test|value|b64|base64)"
    r"|(?<=password)[_.-](?P<qualifier>[a-z]{2,20}+))?"
)
_OPERATORS = (
    # name="password" value=…, and the same in YAML, JSON and HCL
    r"""(?P<pair>["']?,?\s{0,200}+(?>(?!val)\w{1,20}+="[^"\n]{0,80}+"\s{1,200}+){0,3}+(?<=[\s,])"""
    r"""["']?(?:parameter|android:)?val(?:ue)?["']?[ \t]*+[:=][ \t]*+)""",
    # <name>password</name><value>…, <entry key="password">… and <password>…
    r"""(?P<element></[\w-]{1,20}+>\s{0,200}+(?:<[\w-]{0,20}type>[\w.]{1,80}+</[\w-]{1,24}+>\s{0,200}+)?"""
    r"""<(?:[\w-]{0,20}value|string)>"""
    r"""|["']?(?> [\w:]{1,40}+=["'][^"'\n]{0,200}+["']){0,4}+>(?:\s{0,200}+<value>)?)""",
    # put("password", "…") and setPassword("…")
    r"""(?P<call>["'], ?(?=["'])|\((?=["']))""",
    r"(?P<prose>(?: (?:for|of|on|to)(?: [\w.@-]{1,40}+){1,3}?)? is:? )",
    r"""(?:\\?["'`]\]?|\[\d{0,4}\])?"""
    r"""(?P<operator>(?::[ \t]?[\w&' ]{1,20}+|[ \t]string)?[ \t]{0,40}+(?::=|=>|=)[ \t]{0,40}+"""
    r"""|:-|[ \t]?:[ \t]{0,40}+(?:!!str )?|[ \t]{1,40}+(?=["']))""",
)
_HEAD = f"{_SUFFIX}(?:{'|'.join(_OPERATORS)})"
_LONG_ENOUGH = r"""(?=[bru@]?\\?["'`][^\s"'`\\]{6}|[\w+/~][\w+/~.!@#$%^*-]{5}|<!\[)"""
_IN_CODE = [(hint, re.compile(f"(?P<word>{word}){_HEAD}{_LONG_ENOUGH}")) for hint, word in _WORDS.items()]
_IN_SETTINGS = [(hint, re.compile(f"(?P<word>{word}){_HEAD}")) for hint, word in _WORDS.items()]

_QUOTED = re.compile(r"""[bru@]?\\?(?P<quote>["'`])(?P<value>[^"'`\\\n]++)\\?(?P=quote)""")
_QUOTED_SETTING = re.compile(r"""(?P<quote>["'])(?P<value>(?>\\.|''|(?!(?P=quote))[^\\\n]){1,500}+)(?P=quote)""")
_BARE = re.compile(r"""(?P<value>[\w+/~](?>[\w+/~!@#$%^*-]|\.(?!\s|\Z))*+={0,2})(?P<after>[\s;&"'`<,.?)}]|\Z)""")
_CONTENT = re.compile(r"(?:<!\[CDATA\[)?(?P<value>(?<=\[)[^\]\n]{1,500}+(?=\]\]>)|[^<\n]{1,5000}+(?=</))")
_REST_OF_LINE = re.compile(
    r"(?:&\w++ ++)?(?P<value>(?>[^\s\[{&*|>#]|(?<==)[&*#])(?>[^\s,]|,(?![ \t]*+$)|[ \t]++(?![#;\s]|\Z))*+)", re.M
)
_ARGUMENT = re.compile(r"[A-Za-z_][\w.]*+[,)]")
_BLOCK = re.compile(r"[|>][-+]?[ \t]*+\n[+-]?(?P<indent>[ \t]++)(?P<value>\S.*+)")
_LINE_START = re.compile(r"(?:\A|\n)[ \t#;+:-]*+(?:export |Environment=)?\Z")
_NAME_FIRST = re.compile(r"""(?:<[\w:]*|\b(?:name|key)=["']|<[\w-]*(?:name|key)>)\Z""", re.IGNORECASE)
_VALUE_FIRST = re.compile(
    r"""value["']?[ \t]*+[:=][ \t]*+["']?(?P<value>[^\s"'`\\,]{4,500}+)["']?,?\s{1,200}+"""
    r"""["']?(?:name|key)["']?[ \t]*+[:=][ \t]*+["']?(?P<name>[\w.:-]{3,80}+)"""
)
# A mapping of names to passwords.
_PASSWORDS = re.compile(
    r"^(?P<indent> *+)\w{0,40}passwords:[ \t]*+\n(?P<entries>(?>(?P=indent) .*+\n)++)", re.MULTILINE
)
_ENTRY = re.compile(r""": ["']?(?P<value>[^\s"']++)["']?$""", re.MULTILINE)
_SECRET_KEY_NAME = re.compile(
    r"(?:api|access|secret|private|auth|signing|encryption|master|account|app|client|license|hmac|jwt|shared"
    r"|subscription|validation|decryption)[_.-]?key"
)
_DESCRIBES_A_PASSWORD = re.compile(
    r"hash|digest|algo(?:rithm)?|encod\w+|scheme|policy|pattern|regexp?|chars|field|input|label|id|colou?r|ttl|age"
)
_NAME_BACKWARDS = re.compile(r"[\w.-]*+")


def assignment_spans(text: str, lowered: str, kind: TextKind) -> Iterator[Span]:
    has_word = False
    for hint, pattern in _IN_CODE if kind is TextKind.CODE else _IN_SETTINGS:
        if hint in lowered:
            has_word = True
            for head in pattern.finditer(lowered):
                before = text[max(0, head.start() - NAME_CHARS) : head.end("word")]
                name = (_NAME_BACKWARDS.match(before[::-1]) or [""])[0][::-1]
                if _names_secret(name, head["word"]):
                    yield from _value_spans(text, head, name, before.removesuffix(name), kind)
    if kind is not TextKind.CODE and "passwords:" in lowered:
        for block in _PASSWORDS.finditer(lowered):
            entries = _ENTRY.finditer(text, *block.span("entries"))
            yield from (each.span("value") for each in entries if is_credential("password", each["value"], kind))
    if has_word and "value" in lowered:
        for pair in _VALUE_FIRST.finditer(lowered):
            if is_credential(text[slice(*pair.span("name"))], text[slice(*pair.span("value"))], kind):
                yield pair.span("value")


def is_credential(name: str, value: str, kind: TextKind = TextKind.CODE) -> bool:
    """Whether the value would be masked if it were assigned to the name."""
    assignment = f'{name}="{value}"'.replace("\u0130", "I")
    return any(assignment_spans(assignment, assignment.lower(), kind))


def _names_secret(name: str, word: str) -> bool:
    if word.startswith("key") and not _SECRET_KEY_NAME.search(name.lower()):
        return False
    ends_another_word = word in ("pass", "pw") and name[-len(word) - 1 : -len(word)].isalpha()
    if ends_another_word and not name.endswith(word.title()) and not name.lower().endswith(("dbpass", "storepass")):
        return False
    return "public" not in name.lower()


def _value_spans(text: str, head: re.Match[str], name: str, before: str, kind: TextKind) -> Iterator[Span]:
    if not (found := _find_value(text, head, name, before, kind)):
        return
    match, certainty = found
    word, value = head["word"], match["value"]
    if kind is TextKind.TYPED and " " in value:
        return
    test = is_token if word.startswith(("token", "key")) else is_password if word.startswith("p") else is_shared_secret
    if head["qualifier"]:
        if _DESCRIBES_A_PASSWORD.fullmatch(head["qualifier"]) or re.search(r"[-_./:,]", value):
            return
        certainty = Certainty.DOUBTFUL
    if test(name, value, certainty):
        yield match.span("value")


def _find_value(
    text: str, head: re.Match[str], name: str, before: str, kind: TextKind
) -> tuple[re.Match[str], Certainty] | None:
    start, operator = head.end(), head["operator"] or ""
    literal = Certainty.STRING if kind is TextKind.CODE else Certainty.SETTING
    if head["element"]:
        content = _NAME_FIRST.search(before) and _CONTENT.match(text, start)
        return (content, literal) if content else None
    if quoted := (kind is not TextKind.CODE and _QUOTED_SETTING.match(text, start)) or _QUOTED.match(text, start):
        if head["call"]:
            return _argument(text, quoted, name, before)
        if operator.isspace() and not (name.isupper() or kind is TextKind.SETTINGS):
            # A call without brackets, as in Gradle or Ruby, or a Lisp's keyword.
            is_call = _LINE_START.search(before) or before.endswith(":")
            return (quoted, Certainty.DOUBTFUL) if is_call else None
        if before.endswith("export ") and operator == "=":
            return quoted, Certainty.SETTING
        return quoted, Certainty.DOUBTFUL if head["prose"] else literal
    is_setting = kind is not TextKind.CODE and (head["pair"] or (operator and _LINE_START.search(before)))
    is_pasted_code = kind is TextKind.TYPED and (operator == " = " or _ARGUMENT.match(text, start))
    if is_setting and not is_pasted_code:
        if block := _BLOCK.match(text, start):
            return block, literal
        in_braces = head["pair"] and "\n" not in head["pair"]
        if not in_braces and (line := _REST_OF_LINE.match(text, start)):
            return line, literal
    bare = _BARE.match(text, start)
    certainty = bare and _certainty_of_bare(bare, head, name, before, kind)
    return (bare, certainty) if bare and certainty else None


def _argument(text: str, quoted: re.Match[str], name: str, before: str) -> tuple[re.Match[str], Certainty] | None:
    """The last argument of a call, after the name or as the only one of a setter."""
    follows_name = before.rstrip("\"'").rstrip().endswith("(") and before.endswith(("'", '"'))
    is_setter = re.search(r"(?:^|\.)(?:set|with|Set|With)\w*$|\.password$", name) and not before.endswith(("'", '"'))
    if (follows_name or is_setter) and text[quoted.end() : quoted.end() + 2].lstrip().startswith(")"):
        return quoted, Certainty.STRING if is_setter or name.isupper() else Certainty.DOUBTFUL
    return None


def _certainty_of_bare(
    bare: re.Match[str], head: re.Match[str], name: str, before: str, kind: TextKind
) -> Certainty | None:
    """None where it is an expression that merely has the shape of a setting."""
    operator, after = head["operator"] or "", bare["after"]
    if (operator.endswith(" ") and after == ";") or before.endswith("://"):
        return None
    # In a connection string or a URL's query, nothing is a variable.
    if operator == "=" and before.endswith((";", "&", "?")) and head["word"] != "pass":
        return Certainty.SETTING
    if operator == "=" and re.search(r"\b(?:user|host|dbname)=[\w.-]++ $", before):  # libpq's
        return Certainty.SETTING
    if name.isupper() and operator == "=" and not after.strip():  # a shell's variable
        return Certainty.SETTING
    if head["prose"] and re.search(r"-[a-z]{3}", bare["value"]):  # "is 32-byte"
        return None
    if head["pair"] or (name.isupper() and operator in ("=", ": ", ":", ":-")):
        return Certainty.STRING
    is_argument = after in (",", ")") and re.search(r"[a-z]_[a-z]|[a-z][A-Z][a-z]{2}", bare["value"])
    is_type = re.search(r"[a-z\d](?:Key|Hash|String|Bytes|Data)$", bare["value"])
    if is_argument or is_type or head["word"] in bare["value"].lower():
        return None
    if kind is TextKind.SETTINGS and operator:
        return Certainty.SETTING
    return Certainty.STRING if operator in ("=", ": ") and not after.strip() else Certainty.DOUBTFUL
