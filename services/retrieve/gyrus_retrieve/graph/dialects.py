"""How each language spells names, scopes them and imports them. Comments and quotes are in `source.languages`."""

import builtins
from dataclasses import dataclass, replace
from typing import Literal


@dataclass(frozen=True, slots=True)
class Dialect:
    family: str  # a name never reaches a definition in another family
    reach: Literal["everywhere", "folder", "file"] = "everywhere"  # of a top-level name that is not imported
    letters: str = r"\w"  # of a name, as the inside of a character class
    access: tuple[str, ...] = (".",)  # what joins a qualifier to a name
    receivers: tuple[str, ...] = ()  # the object that a method was called on
    implicit_receiver: bool = False  # a bare name can be a member of the enclosing class
    has_getters: bool = False  # `value.name` can run a method
    variables_hide_calls: bool = True  # false where functions and variables are named apart
    built_in: frozenset[str] = frozenset()  # names that need no import
    sigil: str = ""  # what stands before each use of a variable
    private: str = ""  # found before its name, this keeps a definition to its file and to files that include it
    has_extensions: bool = False  # a top-level `Type.name` is used as a member of that type
    addresses: tuple[tuple[str, str], ...] = ()  # every qualifier that there is, and the owner that it stands for
    headers: tuple[str, ...] = ()  # in any other file, macros and types are private too

    literals: tuple[str, ...] = ()  # what else holds no use of a name, such as a raw string
    interpolation: tuple[str, str] | None = None  # how a string that holds code opens, and that code
    calls: tuple[tuple[str, str], ...] = ()  # other than `name(`: what its line has before the name, and from it on
    declarations: tuple[str, ...] = ()  # of local variables; the group holds their names
    parameters_lead: bool = False  # a parameter's name comes before its type

    # Groups: `include` takes in a whole file; `module` is bound to `alias`, or its `names` are, as in "a, b as c".
    imports: tuple[str, ...] = ()
    module_separator: str = "/"
    module_files: tuple[str, ...] = ("",)  # what may follow a module's path; a lone "/" is a whole folder
    module_roots: tuple[str, str] | None = None  # a file that gives its folder a module path, and where it does
    bare_paths: bool = False  # files are named without quotes


_TYPED = (
    r"(?<![\w.>])(?!(?:return|else|case|goto|new|delete|throw|sizeof|struct|enum|union|in|is|as|await|yield)\b)"
    r"\w+(?:<[\w\s,.:*?]{0,80}>|\[\])?(?:[ \t]+[*&]*|[*&]+[ \t]+)(\w+)(?=\s*(?:=(?!=)|[;,)\[]|:(?!:)))"
)
_NAMES = r"(\w+(?:[ \t]*,[ \t]*\w+){0,20})"
_DOLLAR_BRACES = r"\$\{[^{}\n]*\}"
_DOTTED_IMPORT = r"^import\s+(?:static\s+)?(?P<module>[\w.]+)\.(?P<names>\*|\w+(?: +as +\w+)?)"
_FROM = r"""\s*from\s*["'](?P<module>[^"'\n]+)["']"""
_REQUIRE = r"""\s*=\s*(?:require|await import)\(["'](?P<module>[^"'\n]+)["']\)"""
_SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_SCRIPT_LITERALS = (
    r"/(?:(?<=[(,=:!&|?\[]/)|(?<=[(,=:!&|?>] /)|(?<=return /))(?![/*>])(?>\\.|\[[^\]\n]*\]|[^/\\\n\[])++/",
    r"'(?<=\w')(?<!\breturn')(?<!\bcase')(?<!\bfrom')(?<!\bimport')",  # an apostrophe in the text of an element
)
# A block may be the only argument. Before a type's name, as in `class A : B {`, stands something else.
_BLOCK_CALLS = (
    (r"^(?!.*\b(?:if|while|for|switch|guard|catch) (?!\())", r"(?!(?:get|set|init)\b)[a-z]\w*(?:<[^<>\n]*>)?[ \t]*\{"),
    (r"(?:^|[=({]|\breturn)\s*$", r"[A-Z]\w*[ \t]*\{"),
)
# `Map[int](x)` gives a type where `handlers[i](x)` gives an index.
_GO_TYPE = r"(?:[A-Z*\[]|\w+\.[A-Z]|(?:u?int\d*|float\d+|string|bool|byte|rune|error|any|map|func|chan|struct)\b)"

_C = Dialect(
    "c",
    access=(".", "->", "::"),
    receivers=("this",),
    implicit_receiver=True,
    private=r"\bstatic\b",
    headers=(".h", ".hh", ".hpp", ".hxx", ".h++", ".inl", ".ipp", ".tpp", ".cuh", ".in"),
    literals=(r'R"(?P<fence>\w{0,16})\((?s:.*?)(?:\)(?P=fence)"|\Z)', r"<(?<=include <)[^>\n]*>", r"'(?<=\w\d')(?=\d)"),
    declarations=(_TYPED, r"\(\*(\w+)\)\("),
    imports=(r'^[ \t]*#[ \t]*include[ \t]*[<"](?P<include>[^>"\n]+)',),
    module_files=("", ".in"),
)
_JAVASCRIPT = Dialect(
    "javascript",
    "file",
    letters=r"\w$",
    access=(".", "?.", "!.", ".#"),
    has_getters=True,
    receivers=("this",),
    literals=_SCRIPT_LITERALS,
    interpolation=("`", _DOLLAR_BRACES),
    declarations=(
        r"\b(?:let|const|var|function)\s+(\w+|[\[{][\w\s,:.]{0,300})",
        r"\(([\w\s,]{1,100})\)\s*=>",
        r"\b(\w+) =>",
    ),
    parameters_lead=True,
    imports=(
        r"^(?:import|export)\s+(?:type\s+)?(?:\w+\s*,\s*)?\{(?P<names>[^{}]*)\}" + _FROM,
        r"^(?:import|export)\s+\*\s*as\s+(?P<alias>[\w$]+)" + _FROM,
        r"^import\s+(?:type\s+)?(?P<names>[\w$]+)(?:\s*,\s*\{[^{}]*\})?" + _FROM,
        r"^export\s+(?P<names>\*)" + _FROM,
        r"""^import\s+["'](?P<include>[^"'\n]+)""",
        r"\b(?:const|let|var)\s+\{(?P<names>[^{}]*)\}" + _REQUIRE,
        r"\b(?:const|let|var)\s+(?P<alias>[\w$]+)" + _REQUIRE,
    ),
    module_files=("", *_SCRIPT_ENDINGS, *(f"/index{ending}" for ending in _SCRIPT_ENDINGS)),
)
_JSX = replace(
    _JAVASCRIPT,
    literals=(*_SCRIPT_LITERALS, r"</[\w$.]+>"),
    calls=((r"(?<![\w$<])<(?:[\w$]+\.)*$", r"[A-Z][\w$]*+(?!\.)"), (r"<$", r"[A-Z][\w$]*\s*/>")),
)
_JAVA = Dialect(
    "jvm",
    variables_hide_calls=False,
    access=(".", "?.", "::"),
    receivers=("this",),
    implicit_receiver=True,
    declarations=(_TYPED,),
    imports=(_DOTTED_IMPORT,),
    module_separator=".",
    module_files=(".java", ".kt", "/"),
)
_BUILD = Dialect("", letters=r"\w-", access=(), variables_hide_calls=False, bare_paths=True)
_MAKE = replace(_BUILD, family="make", sigil=r"\$[({]", imports=(r"^-?include[ \t]+(?:\S*[)}]/)?(?P<include>\S+)",))

DIALECTS: dict[str, Dialect] = {
    "c": _C,
    "cpp": _C,
    "assembly": Dialect("c", access=(), imports=_C.imports),
    "python": Dialect(
        "python",
        "file",
        receivers=("self", "cls"),
        built_in=frozenset(dir(builtins)),
        has_getters=True,
        interpolation=(r"""(?:[fF][rR]?)["']""", r"\{[^{}\n]*\}"),
        declarations=(
            rf"^[ \t]+{_NAMES}[ \t]*(?::[^=\n]+)?=(?!=)",
            rf"\b(?:for|as|lambda|def|class) \(?{_NAMES}",
            r"\b(\w+) :=",
        ),
        parameters_lead=True,
        imports=(
            r"^[ \t]*from +(?P<module>[\w.]+) +import +(?P<names>\([^()]*\)|(?:\\\n|.)+)",
            r"^[ \t]*import +(?P<module>[\w.]+)(?: +as +(?P<alias>\w+))?",
            r"^[ \t]*import +[\w. ]+, *(?P<module>[\w.]+)(?: +as +(?P<alias>\w+))?",
        ),
        module_separator=".",
        module_files=(".py", "/__init__.py", ".pyi"),
    ),
    "javascript": _JSX,
    "typescript": _JAVASCRIPT,
    "tsx": _JSX,
    "go": Dialect(
        "go",
        "folder",
        literals=("`[^`]*`", r"package(?<![^\n]package) \w+"),
        calls=(("", rf"\w+\[{_GO_TYPE}(?>[^\[\]\n]|\[[^\[\]\n]*\]|(?<=\[)\]){{0,200}}+\]\("),),
        declarations=(rf"\b{_NAMES} :=", rf"\b(?:var|const) {_NAMES}", r"\bfunc ?\((\w+) "),
        parameters_lead=True,
        imports=(r'^(?:import |\t| +)(?!return |case )(?:(?P<alias>\w+) +)?"(?P<module>[\w./~-]+)"[ \t]*(?://.*)?$',),
        module_files=("/",),
        module_roots=("go.mod", r"^module\s+(\S+)"),
    ),
    "rust": Dialect(
        "rust",
        "file",
        access=(".", "::"),
        receivers=("self", "Self"),
        literals=(r'r(?<!\wr)(?P<fence>#*)"(?s:.*?)(?:"(?P=fence)|\Z)', r"'(?:\\.|[^\\])'"),
        declarations=(rf"\b(?:let|for) (?:mut )?\(?{_NAMES}(?![\w(:]:|\w|\()", rf"\|{_NAMES}\|"),
        parameters_lead=True,
        imports=(
            r"^[ \t]*(?:pub\S* +)?use +(?P<module>[\w:]+)::(?P<names>[^;]{1,2000});",
            r"^[ \t]*(?:pub\S* +)?mod +(?P<module>\w+);",
        ),
        module_separator="::",
        module_files=(".rs", "/mod.rs", "/lib.rs", "/main.rs", "/src/lib.rs"),
    ),
    "java": _JAVA,
    "kotlin": replace(
        _JAVA,
        has_getters=True,
        interpolation=('"', _DOLLAR_BRACES),
        has_extensions=True,
        calls=_BLOCK_CALLS,
        declarations=(r"\bva[lr] (\w+)",),
        parameters_lead=True,
    ),
    "csharp": replace(
        _JAVA,
        family="csharp",
        has_getters=True,
        literals=(r'@"(?>""|[^"])*+"',),
        interpolation=(r'\$"', r"\{[^{}\n]*\}"),
        imports=(),
    ),
    "ruby": Dialect(
        "ruby",
        letters=r"\w?!",
        has_getters=True,
        access=(".", "&.", "::"),
        receivers=("self",),
        implicit_receiver=True,
        interpolation=('"', r"#\{[^{}\n]*\}"),
        declarations=(rf"^[ \t]+{_NAMES} *=(?![=~>])", rf"\|{_NAMES}\|"),
        parameters_lead=True,
        imports=(r"""^[ \t]*require(?:_relative)?[ (]+["'](?P<include>[^"'\n]+)""",),
        module_files=("", ".rb"),
    ),
    "php": Dialect(
        "php",
        access=("->", "?->", "::"),
        receivers=("this", "self", "static"),
        variables_hide_calls=False,
        declarations=(r"\$(\w+)",),
        imports=(
            r"^use +(?:function +|const +)?(?P<module>[\w\\]+)\\(?P<names>[^;]{1,2000});",
            r"""\b(?:require|include)(?:_once)?[ (]+(?:__DIR__ *\. *)?["']/?(?P<include>[^"'\n]+)""",
        ),
        module_separator="\\",
        module_files=("", ".php", "/"),
    ),
    "swift": Dialect(
        "swift",
        has_getters=True,
        access=(".", "?.", "!."),
        receivers=("self", "Self"),
        implicit_receiver=True,
        private=r"\b(?:fileprivate|private)\b",
        interpolation=('"', r"\\\([^\n\"]*\)"),
        calls=_BLOCK_CALLS,
        declarations=(r"\b(?:let|var) (\w+)",),
        parameters_lead=True,
    ),
    "shell": replace(
        _BUILD,
        family="shell",
        access=("::",),
        sigil=r"\$\{?[#!]?",
        literals=(r"\\.", "'[^']*'", r"""<<-? ?["']?(?P<fence>[A-Za-z_]\w*)(?s:.*?)(?:\n\t*(?P=fence)$|\Z)"""),
        interpolation=('"', r"\$\([^()\n]*\)?|\$\{?\w+|`[^`\n]*`"),
        declarations=(r"\blocal +(\w+)",),
        imports=(r"""^[ \t]*(?:source|\.) +(?:.*[)}"]/|"?\$\w+/|["'])?(?P<include>[\w./-]+)""",),
    ),
    "cmake": replace(
        _BUILD,
        family="cmake",
        interpolation=('"', _DOLLAR_BRACES),
        imports=(r'^[ \t]*(?i:include|add_subdirectory) *\("?(?:\S*\}/)?(?P<include>[\w./-]+)',),
        module_files=("", ".cmake", "/CMakeLists.txt"),
    ),
    "make": _MAKE,
    "automake": _MAKE,
    "m4": replace(_BUILD, family="m4", letters=r"\w", imports=(r"\bm4_include\(\[?(?P<include>[\w./-]+)",)),
    "sql": Dialect("sql"),
    "hcl": Dialect(
        "hcl",
        "folder",
        letters=r"\w-",
        addresses=(("var", "variable"), (r"module|data\.[\w-]+", r"\g<0>"), (r"[\w-]+", r"resource.\g<0>")),
        interpolation=('"', _DOLLAR_BRACES),
    ),
    "dockerfile": replace(_BUILD, family="dockerfile", reach="file", sigil=r"\$\{?", interpolation=('"', r"\$\{?\w+")),
}
