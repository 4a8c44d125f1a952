"""How each language of `gyrus_shared.source.languages` is outlined: by a query in `queries/`, or by line patterns."""

import re
from typing import NamedTuple

from gyrus_ingest.outline.c_skeleton import TOP_LEVEL_START
from gyrus_ingest.outline.patterns import LinePattern
from gyrus_ingest.outline.symbols import MAX_NESTING
from gyrus_shared.source.comments import C_BLOCK_COMMENT
from gyrus_shared.source.languages import COMPONENTS
from gyrus_shared.source.pieces import FILE_KIND, OUTPUT_KIND

Masks = tuple[tuple[re.Pattern[str], str], ...]


class OutlineRules(NamedTuple):
    queries: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()  # queries that lead from a value to the literals whose functions are its members
    patterns: tuple[LinePattern, ...] = ()
    boundary: re.Pattern[str] | None = None  # matches from the newline that probably ends a top-level segment
    directive: re.Pattern[str] | None = None  # a conditional, with the groups `directive` and `test`
    masks: Masks = ()  # replacements that hide what the grammar cannot read, such as a template's placeholders
    has_macros: bool = False  # the grammar reads a skeleton of the text, made by `c_skeleton`
    is_data: bool = False
    levels: int = MAX_NESTING
    max_chars: int = 4_000_000
    max_lines: int = 1_000_000
    file_kind: str = FILE_KIND  # of the text outside symbols


def _blank_line_before(start: str) -> re.Pattern[str]:
    return re.compile(rf"\n\n(?={start})")


def _data(query: str, masks: Masks = ()) -> OutlineRules:
    # The YAML grammar counts lines in 16 bits.
    return OutlineRules((query,), masks=masks, is_data=True, levels=2, max_chars=500_000, max_lines=32_000)


def _script(*queries: str) -> OutlineRules:
    literals = tuple(f"{query}_literals" for query in queries if query != "javascript")
    boundary = _blank_line_before(r"/\*\*|(?:export|function|class|const|describe|interface)\b")
    return OutlineRules(queries, literals, boundary=boundary)


_C = OutlineRules(("cpp",), boundary=_blank_line_before(TOP_LEVEL_START), has_macros=True, max_chars=32_000_000)
# Helm and Jinja: an action on a line of its own makes structure, and one within a line makes a value.
_TEMPLATE_ACTIONS = (
    (re.compile(r"(?m)^[ \t]*+\{[{%].*[}%]\}[ \t]*$"), ""),
    (re.compile(r"\{\{[^{}\n]*+\}\}"), "_"),
)
# A macro's arguments are mere tokens to the grammar. These hold items in a syntax of their own, which is rewritten.
_RUST_ITEM_MACROS = (
    (re.compile(r"(?m)^[ \t]*+(?:\w++::)?(?:cfg_if|lazy_static|thread_local)! ?\{"), "fn __items() {"),
    (re.compile(r"if #\["), "if ["),
    (re.compile(r"static ref "), "static "),
    (re.compile(r"(\bstruct \w++): ?\w++ ?\{"), r"\1 {"),  # bitflags
)
OBJC_MACROS = (
    (re.compile(r"typedef (?:NS|CF)_(?:\w*ENUM|OPTIONS) ?\([\w ]++, ?(\w++)\)"), r"enum \1"),
    # Those that stand for attributes.
    (re.compile(r"\b(?:NS|API|UI)_[A-Z_]++\b(?:\((?>[^()\n]|\([^()\n]*+\))*+\))?"), ""),
    (re.compile(r"\b(?:FOUNDATION|UIKIT|APPKIT)_EX(?:PORT|TERN)\b"), "extern"),
)
_HASH_DIRECTIVE = re.compile(
    r"(?m)^[ \t]*+#[ \t]*+(?P<directive>if(?:n?def)?|elif|elseif|else|endif)\b(?P<test>[^\n/]*+).*"
)
_CMAKE_STRING = r'"(?>[^"\\]++|\\[\s\S])*+"'
_CMAKE_SLOTS = ((re.compile(r"(?m)^@\w++@$"), ""),)
_CMAKE_DIRECTIVE = re.compile(
    r"(?im)^[ \t]*+(?P<directive>if|elseif|else|endif)[ \t]*+"
    rf"\((?P<test>(?>[^()\"]++|{_CMAKE_STRING}|\((?>[^()]++|\([^()]*+\))*+\))*+)\)|#.*|{_CMAKE_STRING}"
)

_CONTINUED = r"(?>[^\n\\]++|\\[\s\S])*+"  # the rest of a line, and those that a backslash adds to it
_MAKE = OutlineRules(
    directive=re.compile(
        r"(?m)^ *+(?P<directive>(?:else +)?if(?:n?def|n?eq)?|else|endif)(?![^\s(])(?P<test>[^\n#]*+).*"
    ),
    patterns=(
        LinePattern("macro", r"(?:override +|export +)?define +(?P<name>[^\s=:]++).*(?>\n(?!endef\b).*)*+(?:\nendef)?"),
        LinePattern("variable", rf" *+(?>(?:override|export) +)*+(?P<name>[^\s#:=+?!]++)[ \t]*+[:+?!]*+={_CONTINUED}"),
        LinePattern(
            "rule",
            r"(?:\.PHONY *:.*\n)?(?!\.[A-Z_]+ *:)"
            r"(?P<name>(?>\$\([^()\n]*+\)|[^\s#:=(])++)(?>\$\([^()\n]*+\)|[^\n#:=(])*+:"
            rf"{_CONTINUED}(?>(?>\n(?:#.*)?(?=\n))*+\n\t{_CONTINUED})*+",
        ),
        LinePattern(None, rf".*\\\n{_CONTINUED}"),
    ),
)

_M4_NAME = r"\(\s*+[\[`]?(?P<name>[\w-]++)[\]']?"
_M4 = (
    LinePattern(
        "macro",
        rf"(?:A[CU]_DEFUN(?:_ONCE)?|m4_def(?:un|ine)(?:_\w+)?|define){_M4_NAME}",
        to_closing_parenthesis=True,
    ),
    LinePattern("key", rf"AC_ARG_(?:ENABLE|WITH|VAR){_M4_NAME}", to_closing_parenthesis=True),
)

_ASSEMBLY_PREAMBLE = r"(?:[ \t]*+\.?(?:globa?l|type|hidden|weak|p2align|b?align)\b.*\n){0,8}"
_ASSEMBLY = (
    LinePattern(None, rf"[ \t]*+{C_BLOCK_COMMENT}"),
    LinePattern("macro", r"[ \t]*+[.%]macro[ \t]++(?P<name>\w++).*(?>\n(?![ \t]*+[.%]endm).*)*+(?:\n.+)?"),
    LinePattern(None, rf"#[ \t]*+define{_CONTINUED}"),
    # Labels that start with a dot or a digit are local to the routine above them.
    LinePattern("label", rf"{_ASSEMBLY_PREAMBLE}(?P<name>[^\W\d][\w$.]*+):", level=1),
    LinePattern("label", r"(?:ENTRY|SYM_\w+_START\w*+)\((?P<name>\w++)", level=1),
    LinePattern("label", r"(?P<name>\w++)[ \t]++(?i:proc)\b", level=1),
)


_SQL_MODIFIERS = (
    r"or\s++(?:replace|alter)|temp(?:orary)?|unique|unlogged|materialized|virtual|constraint|definer\S++"
    r"|(?:non)?clustered|columnstore"
)
_SQL_NAME = r"""(?>\[[^]\n]++\]|"[^"\n]++"|`[^`\n]++`|[\w$]++)"""
_SQL_HIDDEN = (  # what may hold a semicolon that does not end the statement
    rf"'[^']*+'|--.*|{C_BLOCK_COMMENT}|\$\$[\s\S]*?(?:\$\$|\Z)|\$\w++\$[\s\S]*?(?:\$\w++\$|\Z)"
    r"|(?<=[\n ])begin[ \t]*+\n(?>(?!end\b|create\b).*\n)*+"
)
_SQL_STATEMENT = rf"(?>{_SQL_HIDDEN}|\w++|(?!\ncreate\b|\ngo\n)[^;])*+;?"
# A T-SQL routine is told by its parameters or their lack, and lasts to the end of its batch.
_SQL_BATCH = (
    r"(?=\s*+(?>--.*\s*+)*+(?:\(?\s*+(?>--.*\s*+)*+@|(?:as|on)\s|with\s++(?:exec|recompile|encryption)))"
    r".*(?>\n(?![ \t]*+(?:go\b|/$)|create\s++(?:or\s|proc|function|trigger|view)).*)*+"
)


def _sql(kind: str, objects: str, rest: str = _SQL_STATEMENT) -> LinePattern:
    return LinePattern(
        kind,
        rf"(?i:[ \t]*+create\s++(?>(?:{_SQL_MODIFIERS})\s++)*+(?:{objects})\s++(?:concurrently\s++)?"
        rf"(?:if\s++not\s++exists\s++)?(?!on\b)(?P<name>{_SQL_NAME}(?>\.{_SQL_NAME})*+){rest})",
        quotes='"`[]',
    )


_SQL = (
    LinePattern(None, rf"[ \t]*+{C_BLOCK_COMMENT}"),
    _sql("table", "table|view"),
    _sql("function", "function|proc(?:edure)?|trigger", _SQL_BATCH),
    _sql("function", "function|proc(?:edure)?|trigger|aggregate"),
    _sql("type", "type|domain"),
    _sql("module", "schema"),
    _sql("rule", "index|policy|rule"),
    _sql("variable", "sequence"),
)

_DOCKERFILE = (
    LinePattern("section", r"(?i:from[ \t].*[ \t]as[ \t]++)(?P<name>\S++)", level=1),
    LinePattern("section", r"(?i:from)[ \t]++(?>--\S++[ \t]++)*+(?P<name>[^\s:@]++)(?![ \t]+import)", level=1),
    LinePattern("variable", rf"(?i:arg|env)[ \t]++(?P<name>\w++){_CONTINUED}"),
    LinePattern(None, rf".*\\\n{_CONTINUED}"),
)

_SETEXT_TITLE = r"(?<![^\n]\n)(?P<name>[^\s>|<*-].*+)\n"
_MARKDOWN = (
    LinePattern(None, r"(?<![\s\S]{2})---\n(?>(?!---\n).*\n)*+---"),  # front matter
    LinePattern(None, r" *+(?P<fence>`{3,}+(?!.*`)|~{3,}+).*(?>\n(?! *+(?P=fence)[`~]*+[ \t]*+$).*)*+(?:\n.+)?"),
    LinePattern(None, r"<!--(?>[^-]++|-(?!->))*+"),
    *(
        LinePattern("section", rf" {{0,3}}#{{{level}}}[ \t]++(?P<name>(?>(?! #++ *+$).)++)", level)
        for level in range(1, 7)
    ),
    LinePattern("section", rf"{_SETEXT_TITLE}={{2,}}+[ \t]*+$", level=1),
    LinePattern("section", rf"{_SETEXT_TITLE}-{{2,}}+[ \t]*+$", level=2),
)

_RST_TARGETS = r"(?:\.\. _[^\n:]++:\n\n?){0,4}"
_RST_RULER = r"""(?P<style>[-=~^"'`#*+:._])(?>(?P=style)){2,}+[ \t]*+"""
_RST = (
    LinePattern("section", rf"{_RST_TARGETS}{_RST_RULER}\n(?P<name>.++)\n(?>(?P=style)){{3,}}+[ \t]*+$", level=0),
    LinePattern("section", rf"{_RST_TARGETS}(?P<name>\S.*+)\n{_RST_RULER}$", level=0),
)

# Jupyter writes one line of JSON for each line of source. A cell is named by its first line that holds a word.
_CELL_SOURCE = r'(?P<indent> {3}| {6}| {12}|\t{3})"source": '
_CELL_NAME = r'"(?>\\.|[^\w\n\\])*+(?P<name>(?>[^"\\\n]|\\")++)'
_CELL_NAME_CHARS = 80
_NOTEBOOK = (
    LinePattern(
        "cell",
        rf'{_CELL_SOURCE}\[\n(?>[ \t]++"(?>\\.|[^\w\n\\])*+\n)*+[ \t]++{_CELL_NAME}.*'
        r"(?>\n(?P=indent)[ \t].*)*+(?:\n(?P=indent)\])?",
        name_chars=_CELL_NAME_CHARS,
    ),
    LinePattern("cell", rf"{_CELL_SOURCE}\[?{_CELL_NAME}", name_chars=_CELL_NAME_CHARS),
)

RULES: dict[str, OutlineRules] = {
    "c": _C,
    "cpp": _C,
    "python": OutlineRules(("python",), boundary=_blank_line_before(r"def |class |async def |@")),
    "javascript": _script("ecmascript", "javascript"),
    "typescript": _script("typescript", "ecmascript"),
    "tsx": _script("typescript", "ecmascript"),
    "go": OutlineRules(("go",), boundary=_blank_line_before(r"//|func |type |var |const ")),
    "rust": OutlineRules(
        ("rust",), boundary=_blank_line_before(r"///|#\[|pub |fn |impl\b|struct |enum "), masks=_RUST_ITEM_MACROS
    ),
    "java": OutlineRules(("java",)),
    "kotlin": OutlineRules(("kotlin",)),
    "csharp": OutlineRules(("csharp",), directive=_HASH_DIRECTIVE),
    "ruby": OutlineRules(("ruby",)),
    "php": OutlineRules(("php",)),
    "swift": OutlineRules(("swift",), directive=_HASH_DIRECTIVE),
    "scala": OutlineRules(("scala",)),
    "dart": OutlineRules(
        ("dart",), boundary=_blank_line_before(r"///|class |abstract |final class |enum |extension |mixin ")
    ),
    "elixir": OutlineRules(("elixir",)),
    "lua": OutlineRules(("lua",), boundary=_blank_line_before(r"---|function |local function ")),
    "objc": OutlineRules(("objc",), directive=_HASH_DIRECTIVE, masks=OBJC_MACROS),
    "zig": OutlineRules(("zig",), boundary=_blank_line_before(r"///|pub |fn |test ")),
    "proto": OutlineRules(("proto",)),
    "graphql": OutlineRules(("graphql",)),
    **dict.fromkeys(COMPONENTS, _script("typescript", "ecmascript")._replace(boundary=None)),
    "shell": OutlineRules(("shell",)),
    "cmake": OutlineRules(
        ("cmake",), boundary=_blank_line_before(r"[#\w]"), directive=_CMAKE_DIRECTIVE, masks=_CMAKE_SLOTS
    ),
    "make": _MAKE,
    "automake": _MAKE,
    "m4": OutlineRules(patterns=_M4),
    "assembly": OutlineRules(patterns=_ASSEMBLY),
    "sql": OutlineRules(patterns=_SQL),
    "yaml": _data("yaml", _TEMPLATE_ACTIONS),
    "toml": _data("toml"),
    "json": _data("json"),
    "hcl": OutlineRules(("hcl",), levels=1),
    "dockerfile": OutlineRules(patterns=_DOCKERFILE),
    "markdown": OutlineRules(patterns=_MARKDOWN),
    "rst": OutlineRules(patterns=_RST),
    "notebook": OutlineRules(patterns=_NOTEBOOK, max_chars=100_000_000, file_kind=OUTPUT_KIND),
}
