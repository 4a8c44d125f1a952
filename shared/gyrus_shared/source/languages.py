"""The languages that are indexed by symbol: how to recognise each one, and enough of its lexis to skip comments."""

import re
from dataclasses import dataclass
from typing import Literal

Calls = Literal["parentheses", "commands", "none"]
COMPONENTS = ("vue", "svelte", "astro")


@dataclass(frozen=True, slots=True)
class Language:
    name: str
    grammar: str | None  # its tree-sitter grammar; without one, line patterns find its symbols
    extensions: tuple[str, ...] = ()  # in lower case, without the dot
    file_names: tuple[str, ...] = ()  # in lower case
    interpreters: tuple[str, ...] = ()  # as named on a `#!` line, without a version
    line_comments: tuple[str, ...] = ()
    block_comments: tuple[tuple[str, str], ...] = ()
    quotes: tuple[str, ...] = ()  # each opens and closes a string; longest first
    multiline_quotes: tuple[str, ...] = ()  # those of `quotes` whose strings may span lines
    calls: Calls = "parentheses"  # `name(...)`, or `name argument` as in a shell; documents and data have none
    checked: bool = True  # its grammar reads all that is valid, so an error in the tree is one in the file

    @property
    def has_names(self) -> bool:
        """Whether its text uses the names that it defines, unlike a document, data or a notebook's JSON."""
        return self.calls != "none" and self.name != "notebook"


_COMMENTS: dict[str, tuple[tuple[str, ...], tuple[tuple[str, str], ...]]] = {
    "//": (("//",), (("/*", "*/"),)),
    "#": (("#",), ()),
    "// #": (("//", "#"), (("/*", "*/"),)),
    "ruby": (("#",), (("=begin", "=end"),)),
    "cmake": (("#",), (("#[[", "]]"),)),
    "m4": (("dnl", "#"), ()),
    "assembly": (("//", ";", "# "), (("/*", "*/"),)),
    "--": (("--",), (("/*", "*/"),)),
    "lua": (("--",), (("--[[", "]]"),)),
    "component": (("//",), (("/*", "*/"), ("<!--", "-->"))),
    "html": ((), (("<!--", "-->"),)),
    "": ((), ()),
}


def _row(
    name: str,
    grammar: str | None,
    extensions: str,
    comments: str,
    quotes: str = "",
    *,
    multiline: str = "",
    files: str = "",
    run_by: str = "",
    calls: Calls = "parentheses",
    checked: bool = True,
) -> Language:
    """Builds a row from space-separated lists, which keeps the table below readable."""
    every_quote = sorted(f"{multiline} {quotes}".split(), key=len, reverse=True)
    return Language(
        name,
        grammar,
        tuple(extensions.split()),
        tuple(files.split()),
        tuple(run_by.split()),
        *_COMMENTS[comments],
        tuple(every_quote),
        tuple(multiline.split()),
        calls,
        checked,
    )


_BOTH = "\" '"
_TRIPLE = '"""'
_TRIPLES = "\"\"\" '''"

_ROWS = (
    # A `.h` file may hold either language, so C is read with the grammar that covers both.
    _row("c", "cpp", "c h", "//", _BOTH),
    _row("cpp", "cpp", "cc cpp cxx c++ hh hpp hxx h++ inl ipp tpp cu cuh ino", "//", _BOTH),
    _row("python", "python", "py pyi pyw", "#", _BOTH, multiline=_TRIPLES, run_by="python pypy"),
    _row("javascript", "javascript", "js jsx mjs cjs", "//", _BOTH, multiline="`", run_by="node nodejs"),
    _row("typescript", "typescript", "ts mts cts", "//", _BOTH, multiline="`", run_by="deno bun tsx ts-node"),
    _row("tsx", "tsx", "tsx", "//", _BOTH, multiline="`"),
    _row("go", "go", "go", "//", _BOTH, multiline="`"),
    _row("rust", "rust", "rs", "//", multiline='"'),  # a lone ' starts a lifetime
    _row("java", "java", "java", "//", _BOTH, multiline=_TRIPLE),
    _row("kotlin", "kotlin", "kt kts", "//", _BOTH, multiline=_TRIPLE),
    _row("csharp", "csharp", "cs csx", "//", _BOTH, multiline=_TRIPLE),
    _row("ruby", "ruby", "rb rake gemspec ru", "ruby", _BOTH, files="rakefile gemfile", run_by="ruby"),
    _row("php", "php", "php phtml", "// #", multiline=_BOTH, run_by="php"),
    _row("swift", "swift", "swift", "//", '"', multiline=_TRIPLE),
    _row("scala", "scala", "scala sc sbt", "//", '"', multiline=_TRIPLE, run_by="scala", checked=False),
    _row("dart", "dart", "dart", "//", _BOTH, multiline=_TRIPLES, checked=False),
    _row("elixir", "elixir", "ex exs", "#", "'", multiline=f'{_TRIPLES} "', run_by="elixir"),
    _row("lua", "lua", "lua", "lua", _BOTH, run_by="lua luajit"),
    _row("objc", "objc", "m mm", "//", _BOTH, checked=False),
    _row("zig", "zig", "zig", "//", _BOTH, checked=False),
    _row("proto", "proto", "proto", "//", _BOTH, checked=False),
    _row("graphql", "graphql", "graphql graphqls gql", "#", '"', multiline=_TRIPLE),
    # The grammar reads only their scripts.
    *(_row(name, "typescript", name, "component", _BOTH, multiline="`", checked=False) for name in COMPONENTS),
    _row("shell", "bash", "sh bash zsh ksh", "#", multiline=_BOTH, run_by="sh bash dash ash ksh zsh", calls="commands"),
    _row("cmake", "cmake", "cmake", "cmake", multiline='"', files="cmakelists.txt"),
    _row("make", None, "mk mak make", "#", files="makefile gnumakefile kbuild", run_by="make", calls="commands"),
    _row("automake", None, "am", "#", calls="commands"),
    _row("m4", None, "m4 ac", "m4", files="configure.in", calls="commands"),
    _row("assembly", None, "s asm nasm", "assembly", '"', calls="commands"),
    _row("sql", None, "sql ddl psql pgsql", "--", multiline="'"),
    _row("yaml", "yaml", "yaml yml", "#", _BOTH, calls="none"),
    _row("toml", "toml", "toml", "#", _BOTH, multiline=_TRIPLES, files="pipfile", calls="none"),
    _row("json", "json", "json jsonc", "//", '"', calls="none"),
    _row("hcl", "hcl", "hcl tf tfvars", "// #", '"'),
    _row("dockerfile", None, "dockerfile", "#", _BOTH, files="dockerfile containerfile", calls="commands"),
    _row("markdown", None, "md markdown mdx", "html", calls="none"),
    _row("rst", None, "rst", "", calls="none"),
    _row("notebook", None, "ipynb", ""),
)

LANGUAGES: dict[str, Language] = {row.name: row for row in _ROWS}
_BY_EXTENSION = {extension: row for row in _ROWS for extension in row.extensions}
_BY_FILE_NAME = {name: row for row in _ROWS for name in row.file_names}
_BY_INTERPRETER = {name: row for row in _ROWS for name in row.interpreters}
_NAMES_WITH_VARIANTS = ("dockerfile", "containerfile", "makefile")  # Dockerfile.dev, Makefile.inc
# At the start of a line. Every C file is searched, and a pattern that starts with a literal is many times quicker.
_OBJC_CLASS = re.compile(r"@(?<![^\n]@)(?:interface|protocol|implementation) ")
_DIRECTIVE = re.compile(r"(?m)^[#@](?:import|include)\b")


def language_of(path: str) -> Language | None:
    """The language of the file at `path`, by its name alone. A template such as `config.h.in` has its output's."""
    name = path.rpartition("/")[2].lower()
    if name not in _BY_FILE_NAME:
        name = name.removesuffix(".in")
    stem, dot, extension = name.rpartition(".")
    language = _BY_FILE_NAME.get(name) or (_BY_EXTENSION.get(extension) if dot else None)
    return language or (_BY_FILE_NAME[stem] if stem in _NAMES_WITH_VARIANTS else None)


def language_in(path: str, text: str) -> Language | None:
    """The language by path and text: a `.h` file may be Objective-C, and a `.m` file may be MATLAB."""
    language = language_of(path) or language_of_script(text)
    if language is None or language.name not in ("c", "objc"):
        return language
    if _OBJC_CLASS.search(text):
        return LANGUAGES["objc"]
    return language if language.name == "c" or _DIRECTIVE.search(text) else None


def language_of_script(text: str) -> Language | None:
    """The language whose interpreter the text's `#!` line names."""
    if not text.startswith("#!"):
        return None
    words = text[2:200].partition("\n")[0].split()
    programs = (word.rpartition("/")[2].rstrip("0123456789.") for word in words)
    return next((_BY_INTERPRETER[program] for program in programs if program in _BY_INTERPRETER), None)
