"""How each language's facts are read: by queries in `queries/`, and by patterns where there is no tree."""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from gyrus_ingest.components import with_template_uses
from gyrus_ingest.outline.rules import OBJC_MACROS
from gyrus_shared.source.comments import C_BLOCK_COMMENT
from gyrus_shared.source.documents import Document
from gyrus_shared.source.languages import COMPONENTS

Role = Literal["call", "method", "reference", "include", "none"]
Masks = tuple[tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]], ...]


class UsePattern(NamedTuple):
    role: Role
    regex: re.Pattern[str]  # with the group `name`
    spelling: str


class FactRules(NamedTuple):
    grammar: str | None = None
    queries: tuple[str, ...] = ()
    patterns: tuple[UsePattern, ...] = ()  # for what a query captures as @text; without a grammar, for the whole file
    masks: Masks = ()  # replacements that hide what the grammar cannot read. They keep the number of lines


def _pattern(role: Role, regex: str, spelling: str = r"\g<name>") -> UsePattern:
    return UsePattern(role, re.compile(regex, re.MULTILINE), spelling)


def _newlines(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _queried(grammar: str, *queries: str) -> FactRules:
    return FactRules(grammar, queries or (grammar,))


_STRING = r'"(?>[^"\\\n]++|\\.)*+"'
_WORD = r"(?<![\w$#])(?P<name>[^\W\d]\w*+)"
_NO_STRINGS = rf"{_STRING}|{C_BLOCK_COMMENT}|"
_TOKENS = (  # of a macro's body
    _pattern("method", rf"{_NO_STRINGS}(?:\.|->|::){_WORD}\s*+\("),
    _pattern("none", rf"(?:\.|->){_WORD}"),
    _pattern("call", rf"{_NO_STRINGS}{_WORD}!?\s*+\("),
    _pattern("reference", _NO_STRINGS + _WORD),
)

# Without its conditionals, every branch reads as part of one text.
_CONDITIONAL = (
    re.compile(r"(?m)^[ \t]*+#[ \t]*+(?:if|el|endif|pragma|error|region|endregion)(?>.*\\\n)*+.*"),
    _newlines,
)
_C_MASKS: Masks = (
    _CONDITIONAL,
    # A comment would end a macro's body for the grammar.
    (
        re.compile(r"(?m)^[ \t]*+#[ \t]*+define(?>.*\\\n)*+.*"),
        lambda found: re.sub(rf"({_STRING})|/\*.*?\*/", lambda part: part[1] or " ", found[0]),
    ),
    (re.compile(r'extern "C" *\{'), ""),
    (re.compile(r"inline namespace \w++"), "namespace"),
    # Macros that stand for attributes: `class API Name`, `API Type name(`, `Type API name(`, `name() NOEXCEPT {`.
    (re.compile(r"\b(class|struct) [A-Z][A-Z\d]*+_[A-Z\d_]++ (?=\w++\s*+(?:[:{]|final))"), r"\1 "),
    (re.compile(r"(?m)^([ \t]*+(?>static |inline |extern )*+)(?>[A-Z]++_[A-Z\d_]++\s)++(?=\w[\w:<>]*+[\s*&]++\w)"),
     lambda found: found[1] + _newlines(found)),
    (re.compile(r"(?m)^([\w ]*?[a-z]\w*+[ *]++)(?>[A-Z]++_[A-Z\d_]++ ?)++(?=[\s*]*+\w++\()"), r"\1"),
    (re.compile(r"(?m)^[ \t]*+[A-Z]++_[A-Z\d_]++(?=\s++(?:namespace|template|class|using|inline|explicit)\b)"), ""),
    (re.compile(r"(?m)^[A-Z]++_(?:BEGIN|END)_[A-Z_]++$|^_++[A-Z_]++_DECLS$"), ""),
)  # fmt: skip
_C = FactRules("c", ("c",), _TOKENS, _C_MASKS)
_CPP = FactRules("cpp", ("cpp", "c"), _TOKENS, _C_MASKS)
_CPP_ONLY = re.compile(r"::|\b(?:class|namespace) \w|\btemplate ?<")

# A macro's arguments are mere tokens to the grammar. Most are items or expressions, and are rewritten as such.
_RUST_ITEMS = (
    re.compile(
        r"(?m)^(?P<margin> *+)(?!macro_rules)[\w:]++! ?\{\n(?= *+(?:#\[|//|(?:pub|fn|impl|use|mod|struct|static)\b))"
        r"(?P<items>(?>(?P=margin) .*\n|\n)*+)(?P=margin)\}"
    ),
    r"\n\g<items>",
)
_RUST_MASKS: Masks = (_RUST_ITEMS, _RUST_ITEMS, (re.compile(r"!(?<=\w!)(?=\()|\bvec!(?=\[)"), ""))

_TYPESCRIPT_MASKS: Masks = (
    # Without a semicolon, the grammar takes a generic call signature for more of the type before it.
    (
        re.compile(
            r"\n(?<=[\w>\]')}]\n)((?>[ \t]*+(?:(?://|/?\*).*)?\n){0,60}+"
            r"[ \t]++<(?:\n|[A-Z]\w*+(?: extends |,| = |>\()))"
        ),
        r";\n\1",
    ),
    (re.compile(r"export type \*"), "export *"),
)

_LUA_MODULE = re.compile(r"""\brequire[ (]*+["'][\w.-]++""")


def _component(name: str) -> FactRules:
    as_script = (re.compile(r"(?s).+"), lambda whole: with_template_uses(whole[0], is_vue=name == "vue"))
    return FactRules("typescript", ("typescript", "ecmascript"), masks=(as_script, *_TYPESCRIPT_MASKS))


_COMMAND = r"(?:^|[;&|`{!)\[]|(?<!\$)\(|\b(?:if|then|else|elif|do|while|until|exec)\s)[ \t@+-]*+"
_SQL_NAME = r"\[?(?<![\w.@])(?P<name>(?<=\[)[\w ]++(?=\])|[^\W\d][\w.]*+)"
_BUILD_WORD = r"(?<![\w$.-])(?P<name>[^\W\d][\w-]*+)"
_MAKE = FactRules(
    patterns=(
        _pattern("include", r"^-?include[ \t]++(?:\S*[)}]/)?(?P<name>\S++)"),
        _pattern("call", r"\$[({]call[ \t]++(?P<name>[\w.-]++)"),
        _pattern("reference", r"(?:\$[({]|^ *+ifn?def +)(?P<name>[\w.-]++)"),
        _pattern("reference", rf"^\t(?!.*MAKE).*|^.*=.*|{_BUILD_WORD}(?![\w.-]*+[ \t]*+:)"),
    )
)

RULES: dict[str, FactRules] = {
    "c": _C,
    "cpp": _CPP,
    "python": _queried("python"),
    "javascript": _queried("javascript", "javascript", "ecmascript", "jsx"),
    "typescript": FactRules("typescript", ("typescript", "ecmascript"), masks=_TYPESCRIPT_MASKS),
    "tsx": FactRules("tsx", ("typescript", "ecmascript", "jsx"), masks=_TYPESCRIPT_MASKS),
    "go": _queried("go"),
    "rust": FactRules("rust", ("rust",), _TOKENS, _RUST_MASKS),
    "java": _queried("java"),
    "kotlin": _queried("kotlin"),
    "csharp": FactRules("csharp", ("csharp",), masks=(_CONDITIONAL,)),
    "ruby": _queried("ruby"),
    "php": _queried("php"),
    "swift": FactRules("swift", ("swift",), masks=(_CONDITIONAL,)),
    "scala": _queried("scala"),
    "dart": FactRules("dart", ("dart",), masks=((re.compile(r"""(?<=["'])package:\w++/"""), "lib/"),)),
    "elixir": _queried("elixir"),
    "lua": FactRules("lua", ("lua",), masks=((_LUA_MODULE, lambda found: found[0].replace(".", "/")),)),
    "objc": FactRules("objc", ("objc", "c"), _TOKENS, (*OBJC_MACROS, *_C_MASKS[:3])),
    "zig": _queried("zig"),
    "proto": _queried("proto"),
    "graphql": _queried("graphql"),
    **{name: _component(name) for name in COMPONENTS},
    "shell": FactRules(
        "bash",
        ("shell",),
        (
            _pattern("include", r"""\A(?:source|\.) +(?:.*[)}"]/|"?\$\w+/|["'])?(?P<name>[\w./-]++)"""),
            _pattern("reference", r"\A(?P<name>[a-z_][\w.-]*+)\Z"),  # a function that is given to `trap` or the like
        ),
        ((re.compile(r"(?<=\w)::(?=\w)"), "."),),
    ),
    "cmake": FactRules(
        "cmake",
        ("cmake",),
        (_pattern("include", r'\A(?i:include|add_subdirectory) *\("?(?:\S*\}/)?(?P<name>[\w./-]++)'),),
    ),
    "hcl": FactRules(
        "hcl",
        ("hcl",),
        (
            _pattern("reference", r"(?<![\w.-])(?P<name>var)\.(?P<key>[\w-]++)", r"variable.\g<key>"),
            _pattern("reference", r"(?<![\w.-])(?P<name>(?:module|data\.[\w-]++)\.[\w-]++)"),
            _pattern("reference", r"(?<![\w.-])(?P<name>[\w-]++\.[\w-]++)", r"resource.\g<name>"),
        ),
    ),
    "make": _MAKE,
    "automake": _MAKE,
    "m4": FactRules(
        patterns=(
            _pattern("include", r"\bm4_include\(\[?(?P<name>[\w./-]++)"),
            _pattern("call", rf"{_WORD}\("),
            _pattern("call", _COMMAND + _WORD + r"(?!\+?=)"),
            _pattern("reference", _WORD),
        )
    ),
    "assembly": FactRules(
        patterns=(
            _pattern("include", r'^[ \t]*+#[ \t]*+include[ \t]*+[<"](?P<name>[^>"\n]++)'),
            _pattern("call", rf"\b(?:callq?|bl|jmp)[ \t]++{_WORD}"),
            _pattern("call", rf"^[ \t]*+{_WORD}(?!:)"),
            *_TOKENS[2:],
        )
    ),
    "sql": FactRules(
        patterns=(
            _pattern("call", rf"'[^']*+'|\b(?i:exec(?:ute)?)\s++(?:@\w++ ?= ?)?{_SQL_NAME}"),
            _pattern("call", rf"'[^']*+'|{_SQL_NAME}\]?\s*+\("),
            _pattern("reference", rf"'[^']*+'|{_SQL_NAME}"),
        ),
        # T-SQL's brackets go, except around a name with spaces, which loses its schema instead.
        masks=(
            (re.compile(r"(?:\[\w++\]\.|\b\w++\.)?(\[\w++ [\w ]++\])|\[(\w++)\]"), lambda name: name[1] or name[2]),
        ),
    ),
    "dockerfile": FactRules(patterns=(_pattern("reference", r"\$\{?(?P<name>\w++)"),)),
}


def rules_for(document: Document, text: str) -> FactRules:
    """A `.h` file may hold either language. C's grammar is the quicker, and takes `new` or `class` for a name."""
    if document.language == "c" and not document.path.endswith(".c") and _CPP_ONLY.search(text):
        return _CPP
    return RULES[document.language or ""]
