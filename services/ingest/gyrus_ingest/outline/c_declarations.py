"""Rewrites one C or C++ declaration without its macros, which no grammar can read unexpanded.

Only the names matter here, so the rewritten declaration says `int` for every type and has no parameters. Its first
word and its name stay on their lines, and it has as many lines as before.
"""

import re
from typing import Literal

MAX_DECLARATION_CHARS = 4000  # the name comes early, and the bound keeps the expressions below linear
Block = Literal["scope", "record", "enum", "linkage", "code"]


def _nested_parentheses(depth: int) -> str:
    return rf"\((?>[^()]++|{_nested_parentheses(depth - 1)})*+\)" if depth else r"\([^()]*+\)"


_PARENS = _nested_parentheses(4)
_WORD = r"[^\W\d][\w$]*+"
_CAPITALS = r"[A-Z_][A-Z0-9_]*+\b"
_OPERATOR = r"operator\b\s*+(?:\(\)|[^\s\w(]++|[\w:]++[\w:*& ]*+)"
_NAME = rf"(?<![\w$])(?>{_WORD}\s*+::\s*+)*+(?:{_OPERATOR}|~?{_WORD})"

# Before a declaration, and no part of it: access labels, and macros that end the last one or stand alone.
_PREAMBLE = re.compile(
    rf"(?:[ \t]*+(?:\)|{_CAPITALS})[ \t]*+\n)?"
    rf"(?>\s*+(?:(?:(?:public|protected|private|signals|Q_SIGNALS)(?: \w++)?\s*+:(?!:))"
    rf"|(?>[ \t]*+(?:{_CAPITALS}|{_WORD}(?=[ \t]*+\())[ \t]*+(?:{_PARENS})?[ \t]*+\n)++[ \t]*+\n(?!\s*+\{{)"
    rf"|(?:Q_OBJECT|Q_GADGET|END_{_CAPITALS}|{_CAPITALS}(?<=_DECLS)|{_CAPITALS}(?=\s++(?:public|protected|private)\b))))*+\s*+"
)
_ATTRIBUTE = re.compile(
    rf"\b(?:{_WORD}\s*+\(\s*+{_PARENS}\s*+\)"
    rf"|(?:__declspec|alignas|_Alignas|__asm__|__asm|asm|_Pragma|requires|explicit)\s*+{_PARENS})|\[\[[^\]]*+\]\]"
)
_TYPE_OF = re.compile(rf"\b(?:decltype|_*typeof_*|_Atomic)\s*+{_PARENS}")
# `atomic(int) count`: with no type before it and a name after it, what looks like a function is the type.
_TYPE_MACRO = re.compile(
    rf"(?P<specifiers>(?>(?:static|extern|const|volatile|typedef)\s++)*+){_WORD}\s*+{_PARENS}"
    rf"(?=[\s*]*+(?!{_CAPITALS}|(?:const|noexcept|override|final|throw|try|requires)\b)\w)"
)
_TEMPLATE_ARGUMENTS = re.compile(r"(?<!operator)(?<!operator )(?<!<)<(?![<=])[^<>]*+>")
_INITIALISER = re.compile(rf"(?>{_OPERATOR}|{_WORD}|{_PARENS}|[^=(])*+(?==)")
_POINTER_TO = re.compile(
    rf"\((?:[\w\s:]*+)[*^][\s*]*+(?:const\s++)?(?P<declarator>{_WORD}\s*+(?:{_PARENS})?)[^()]*+\)\s*+(?=[(\[])"
    rf"|\(\s*+(?P<name>{_WORD})\s*+\)\s*+(?=\((?!\s*+\*))"
)
_CALL = re.compile(rf"(?P<name>{_NAME})\s*+(?P<arguments>{_PARENS})")
_NAMES = re.compile(_NAME)
_IS_MACRO = re.compile(r"[A-Z_][A-Z0-9_]*|__\w+__").fullmatch
_PARAMETERS = re.compile(r"\(\s*+(?:void\s*+\)|\)|[^\W\d][\w:]*+[\s*&]++(?:[\w(),]|\.\.\.))")
_LITERAL_ARGUMENT = re.compile(r"\(\s*+[\d\"'&-]")
_BLOCK_HEAD = re.compile(r"\b(namespace|class|struct|union|enum)\b(?:\s++(?:class|struct)\b)?((?>[^:]|::)*+)")
_LINKAGE = re.compile(r'\bextern\s*+"\w*+"\s*+$')
_WRAPPING_MACRO = re.compile(rf"{_CAPITALS}\s*+\((?=[^()]*+{_PARENS}\s*+,?\s*+$)")
_NO_SYMBOL = re.compile(r"(?:using\s++namespace|friend|return|goto|namespace|static_assert|_Static_assert|else)\b")
_ALIAS = re.compile(rf"(?:template\s*+)?(?:using|concept)\s++({_WORD})\s*+=")
_SPECIFIERS = frozenset(
    {"static", "extern", "const", "constexpr", "volatile", "inline", "typedef", "register", "template", "typename"}
    | {"struct", "union", "enum", "class", "unsigned", "signed", "long", "short", "thread_local"}
)
_NEVER_NAMES = _SPECIFIERS | {"int", "void", "char", "requires"}
_STATEMENTS = frozenset({"if", "for", "while", "switch", "sizeof", "catch"})


def is_preamble(text: str) -> bool:
    """Whether `text` has not begun a declaration."""
    return not text or text.isspace() or _PREAMBLE.fullmatch(f"{text}\n\n") is not None


def simplify(text: str, terminator: str) -> tuple[str, Block]:
    """Rewrites what stands before a `;` or a `{`, and says what sort of block a `{` would open."""
    preamble = _PREAMBLE.match(text + terminator)
    start = preamble.end() if preamble else 0
    declaration = _without_decoration(text[start : start + MAX_DECLARATION_CHARS])
    simple, block = _block_head(declaration) if terminator == "{" else ("", "code")
    if block == "code":
        simple = _declaration(declaration, terminator)
    simple = newlines(text[:start]) + simple
    return simple + "\n" * (text.count("\n") - simple.count("\n")), block


def simplify_declarators(text: str) -> str:
    """Rewrites what follows the closing brace of a struct or an enum to the first name that it declares."""
    declarators = re.split(r"[=,\[]", _ATTRIBUTE.sub("", text[:MAX_DECLARATION_CHARS]), maxsplit=1)[0]
    names = _NAMES.findall(_CALL.sub("", declarators))
    plain = [name for name in names if not _IS_MACRO(name) and not name.startswith("__")] or names
    return newlines(text) + (f" {plain[-1]}" if plain else "")


def newlines(text: str) -> str:
    """What is left of a text that is dropped, so that the lines after it keep their numbers."""
    return "\n" * text.count("\n")


def _blank(match: re.Match[str]) -> str:
    return f" {newlines(match[0])}"


def _without_decoration(text: str) -> str:
    if "(" in text or "[[" in text:
        text = _TYPE_OF.sub(lambda match: f"int{_blank(match)}", _ATTRIBUTE.sub(_blank, text))
        if wrapper := _WRAPPING_MACRO.match(text):
            text = _blank(wrapper) + text[wrapper.end() :]
        elif macro := _TYPE_MACRO.match(text):
            text = " ".join([*macro["specifiers"].split(), "int", newlines(macro[0]), text[macro.end() :]])
    for _ in range(8):
        text, count = _TEMPLATE_ARGUMENTS.subn(_blank, text) if "<" in text else (text, 0)
        if not count:
            break
    return text


def _block_head(text: str) -> tuple[str, Block]:
    if _LINKAGE.search(text):
        return "", "linkage"
    head = _BLOCK_HEAD.search(text)
    if head is None or "=" in text or any(not _IS_MACRO(call["name"]) for call in _CALL.finditer(text)):
        return "", "code"
    if text.rstrip().endswith(")") and text.count("(", 0, head.start()) != text.count(")", 0, head.start()):
        return "", "code"  # the keyword is in a parameter
    names = [name for name in _NAMES.finditer(_CALL.sub(_blank, head[2])) if name[0] != "final"]
    name = names[0 if head[1] == "namespace" else -1] if names else None
    keyword = f"typedef {head[1]}" if "typedef" in text[: head.start()] else head[1]
    named = newlines(name.string[: name.start()]) + name[0] if name else ""
    simple = f"{keyword} {newlines(text[: head.start(2)])}{named}"
    return simple, "scope" if head[1] == "namespace" else "enum" if head[1] == "enum" else "record"


def _declaration(text: str, terminator: str) -> str:
    if alias := _ALIAS.match(text):
        return f"typedef int {newlines(text[: alias.start(1)])}{alias[1]}"
    if text.startswith("using ") or (_NO_SYMBOL.match(text) and not (terminator == "{" and text.startswith("friend"))):
        return ""
    if "=" in text and (declared := _INITIALISER.match(text)):
        text = declared[0]
    if "(" not in text:
        return _variable(text)
    text = _without_pointer(text)
    call = _declarator(text)
    if call is None:
        return _variable(_CALL.sub(_as_word, text))
    before, name = text[: call.start()], call["name"]
    if _is_invocation(call):
        return _defined_by_macro(before, call) if terminator == "{" else ""
    if "typedef" in before:
        return f"typedef int {newlines(before)}{name}"
    if not before.strip() and terminator == ";" and not _PARAMETERS.match(call["arguments"]):
        return f"{newlines(before)}{name}()"  # a constructor in a class, a macro's invocation outside
    has_no_type = "~" in name or re.search(r"\boperator\s+(?!new|delete)\w", name)
    return f"{'inline' if has_no_type else 'int'} {newlines(before)}{name}()"


def _without_pointer(text: str) -> str:
    """Turns `int (*name)(void)` into `int name`, and `int (name)(void)` into `int name(void)`."""
    for pointer in _POINTER_TO.finditer(text):
        before = text[: pointer.start()]
        if before.count("(") == before.count(")") and all(_IS_MACRO(call["name"]) for call in _CALL.finditer(before)):
            return f"{before} {pointer['declarator'] or pointer['name'] + '()'}"
    return text


def _declarator(text: str) -> re.Match[str] | None:
    """The `name(...)` that a function declaration is about, among macros that look the same."""
    bracket = text.find("[") if "operator" not in text else -1
    calls = [call for call in _CALL.finditer(text) if bracket < 0 or call.start() < bracket]
    if calls and calls[0]["name"] in _STATEMENTS:
        return None
    calls = [call for call in calls if _IS_MACRO(call["name"]) or not _LITERAL_ARGUMENT.match(call["arguments"])]
    ordinary = [call for call in calls if not _IS_MACRO(call["name"])]
    for candidates in (ordinary, calls):
        for call in candidates:
            if _PARAMETERS.match(call["arguments"]) and (candidates is ordinary or not _name_follows(call)):
                return call
        if candidates is ordinary and ordinary:
            return ordinary[0]
    return calls[-1] if calls and not _name_follows(calls[-1]) and not _follows_variable(calls[-1]) else None


def _name_follows(call: re.Match[str]) -> bool:
    names = _NAMES.findall(call.string, call.end())
    return any(name not in ("const", "noexcept", "override") for name in names)


def _follows_variable(call: re.Match[str]) -> bool:
    return len([word for word in _NAMES.findall(call.string, 0, call.start()) if _is_plain_word(word)]) > 1


def _is_plain_word(word: str) -> bool:
    return word not in _SPECIFIERS and not _IS_MACRO(word)


def _is_invocation(call: re.Match[str]) -> bool:
    """Whether this is a macro in use, rather than a function whose name is in capitals."""
    if not _IS_MACRO(call["name"]):
        return False
    has_type = any(word not in _SPECIFIERS for word in _NAMES.findall(call.string, 0, call.start()))
    return not (has_type and _PARAMETERS.match(call["arguments"]))


def _defined_by_macro(before: str, call: re.Match[str]) -> str:
    """Names the function in `MACRO(name) { ... }` as `MACRO::name`, since other macros may take the same name.

    A test goes by its own name: `TEST(name)`, or `TEST(suite, name)`.
    """
    arguments = [argument.strip() for argument in call["arguments"][1:-1].split(",")]
    is_test = "TEST" in call["name"]
    own = arguments[:2] if is_test and '"' not in call["arguments"] else [arguments[0].strip('"')]
    parts = [part for part in own if part.isidentifier()]
    return f"{newlines(before)}void {'::'.join(parts if is_test and parts else [call['name'], *parts])}()"


def _as_word(call: re.Match[str]) -> str:
    """A macro that stands for a type becomes `int`; `name(1)` is a variable with an initialiser."""
    if _IS_MACRO(call["name"]):
        return _blank(call) if _follows_variable(call) else f"int{_blank(call)}"
    return call["name"] + _blank(call)


def _variable(text: str) -> str:
    declarator = re.split(r"[,\[(]|(?<!:):(?!:)", text, maxsplit=1)[0]
    names = list(_NAMES.finditer(declarator))
    words = [name[0] for name in names]
    # In `int count UNUSED` the last word is an attribute; in `size_t LIMIT` it is the name.
    while len(words) > 2 and not _is_plain_word(words[-1]) and sum(map(_is_plain_word, words[:-1])) > 1:
        words.pop()
    if len(words) < 2 or words[0] in _STATEMENTS or words[-1] in _NEVER_NAMES:
        return ""
    if words[-2] in ("struct", "union", "enum", "class"):
        return ""  # a forward declaration
    name = names[len(words) - 1]
    is_constant = ("const" in words or "constexpr" in words) and "*" not in declarator.rpartition("const")[2]
    prefix = "typedef " if "typedef" in words else "const " if is_constant else ""
    return f"{prefix}int {newlines(text[: name.start()])}{name[0]}"
