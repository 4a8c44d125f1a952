"""Reduces C or C++ to its declarations, line for line, before the grammar sees it.

Function bodies are most of the text, and hold most of the `#if`s and macros that defeat a parser. The skeleton has
empty bodies, no comments, no directive but `#define`, and every branch of every `#if` one after another.
"""

import re

from gyrus_ingest.outline.c_declarations import Block, is_preamble, newlines, simplify, simplify_declarators
from gyrus_ingest.outline.conditions import Conditions
from gyrus_shared.source.comments import C_BLOCK_COMMENT

TOP_LEVEL_START = r"/|#define|[^\W\d]\w*+(?!:[^:])"  # what may begin a declaration at the margin; not a label

_COMMENT = rf"{C_BLOCK_COMMENT}(?:\*/)?|//(?>[^\n\\]++|\\.)*+"
_STRING = r""""(?<=R")(\w{0,16})\(.*?(?:\)\1"|\Z)|"(?>[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]|\\.){1,8}'"""
_DIRECTIVE = rf"""\#(?>[^\n\\/"]++|\\.|{_COMMENT}|"(?>[^"\\\n]++|\\.)*+"?|/)*+"""
_TOKEN = re.compile(rf"{_COMMENT}|{_STRING}|{_DIRECTIVE}|\{{|\}}|;", re.DOTALL)
_TOKEN_IN_BODY = re.compile(rf"{_COMMENT}|{_STRING}|{_DIRECTIVE}|\{{|\}}", re.DOTALL)
_DIRECTIVE_PARTS = re.compile(r"#[ \t]*(\w*)(.*)", re.DOTALL)
_DIRECTIVE_NOISE = re.compile(rf"{_COMMENT}|\\\n", re.DOTALL)
_CONDITIONALS = frozenset({"if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"})
_DEFINITIONS = frozenset({"define", "cmakedefine", "cmakedefine01"})
_MACRO_NAME = re.compile(r"\s*([^\W\d]\w*)")
# `#ifndef X`, `#define X`, and then more: with `#endif` next, it gives X a default instead.
_INCLUDE_GUARD = re.compile(
    rf"#[ \t]*(?:ifndef[ \t]+|if[ \t]+![ \t]*defined[ \t(]+)(\w++)[ \t)]*+(?>\s|{_COMMENT})*+"
    rf"#[ \t]*define[ \t]+\1(?:[ \t]+1)?[ \t]*+(?:{_COMMENT})?(?=\n)(?!\s*+#[ \t]*(?:endif|else))",
    re.DOTALL,
)
_MEMBER_INITIALISER = re.compile(r"\)[\w\s]*+:(?!:).*[\w>]\s*+$", re.DOTALL)
# The old style of definition: `int add(a, b) int a; int b; {`.
_OLD_PARAMETERS = re.compile(r"(?>[\w\s*,\[\]()]{1,200}+;|/\*.{0,200}?\*/|\s){0,200}+(?<=[\s;])(?=\{)", re.DOTALL)
_OLD_HEAD = re.compile(r"\w\s*+\([\w\s,]++\)(?=\s*+\w)")
_INDENTED_LINE = re.compile(r"[^\n]*+\n++[ \t]")
_HEAD_AT_MARGIN = re.compile(r"(?:\s*\n)?\S")
_REST_OF_BODY = re.compile(r".*\n++(?>[ \t].*\n++)++\}")
_NEW_PARAGRAPH = re.compile(rf";?[ \t]*+\n\n++(?:{TOP_LEVEL_START})")


def skeleton(text: str, conditions: Conditions) -> tuple[str, bool]:
    """The skeleton of `text`, and whether the text ends outside every comment, declaration and block."""
    reader = _Reader(text, conditions)
    return reader.read(), reader.finished


class _Reader:
    def __init__(self, text: str, conditions: Conditions) -> None:
        self.text = text
        self.conditions = conditions
        self.position = 0
        self.finished = True
        self.output: list[str] = []
        self.pending: list[str] = []  # the declaration being read
        self.blocks: list[Block] = []  # the open namespaces and classes
        self.after_type = False  # the last token closed a struct or an enum, so its declarators come next
        self.depth = 0  # of braces in the body being skipped
        self.depths_at_if: list[tuple[int, int]] = []  # `depth` and the number of `blocks`
        self.line = self.line_counted_to = 0

    def read(self) -> str:
        while token := _TOKEN.search(self.text, self.position):
            self.pending.append(self.text[self.position : token.start()])
            self.position = token.end()
            self._take(token)
        self.pending.append(self.text[self.position :])
        self.finished &= not self.blocks and is_preamble("".join(self.pending))
        self._emit(newlines(self._take_pending()).removesuffix("\n"), "};" * len(self.blocks), "\n")
        return "".join(self.output)

    def _take(self, token: re.Match[str]) -> None:
        text = token[0]
        if text == ";":
            self._end_declaration()
        elif text == "{":
            self._open_block()
        elif text == "}":
            self._emit(newlines(self._take_pending()))
            self._close_block()
        elif text[0] == "#":
            self._directive(token)
        else:
            self.finished &= self.position < len(self.text)
            # A string stays as a word, for `extern "C"` and for tests that are named by one.
            word = '"' + re.sub(r"\W+", "_", text[1:-1][:80]) + '"' if text[0] == '"' else " "
            self.pending.append(word + newlines(text))

    def _emit(self, *parts: str) -> None:
        self.output += parts

    def _take_pending(self) -> str:
        text = "".join(self.pending)
        self.pending.clear()
        return text

    def _end_declaration(self) -> None:
        text = self._take_pending()
        if self.after_type:
            self._emit(simplify_declarators(text), ";")
            self.after_type = False
        elif self.blocks[-1:] == ["record"] and "(" not in text and "using" not in text and "typedef" not in text:
            self._emit(newlines(text))  # a field
        elif (head := _OLD_HEAD.search(text)) and (rest := _OLD_PARAMETERS.match(self.text, self.position)):
            self.pending += (text[: head.end()], newlines(text[head.end() :] + rest[0]))
            self.position = rest.end()
        else:
            simple, _ = simplify(text, ";")
            self._emit(simple, ";" if simple.strip() or not text.strip() else "")

    def _open_block(self) -> None:
        text = self._take_pending()
        if self.after_type and "=" not in text:
            self._emit(";")  # it was forgotten
            self.after_type = False
        block: Block
        simple, block = ("", "code") if self.after_type else simplify(text, "{")
        if block == "linkage":
            self._emit(simple)
            self.blocks += ["linkage"] if self.blocks else []  # at the top, its `}` is dropped as a stray one
        elif block in ("scope", "record"):
            self._emit(simple, " {")
            self.blocks.append(block)
        else:
            self._take_body(text, simple, block)

    def _take_body(self, text: str, simple: str, block: Block) -> None:
        start = self.position
        self._skip_body()
        is_function = simple.rstrip().endswith(")")
        if is_function and not self.blocks and not self._closed_at_margin() and _HEAD_AT_MARGIN.match(text):
            rest = _REST_OF_BODY.match(self.text, self.position)  # there is one if a brace too many closed it
            self.position = rest.end() if rest else self.position
        lines = "\n" * self.text.count("\n", start, self.position)
        goes_on = not self._closed_at_margin() and ((simple.strip() and not is_function) or _is_unfinished(text))
        if block == "enum":
            self._emit(simple, " {", lines, "}")
            self.after_type = True
        elif self.after_type or goes_on:
            self.pending += (text, "()" if is_function else "= 0", lines)  # an initialiser: the declaration goes on
        elif is_function:
            self._emit(simple, " {", lines, "}")
        else:
            self._emit(simple, lines, ";" if simple.strip() else "")

    def _closed_at_margin(self) -> bool:
        return self.text.endswith("\n}", 0, self.position)

    def _close_block(self) -> None:
        block = self.blocks.pop() if self.blocks else "linkage"
        self._emit(";" if self.after_type else "", "" if block == "linkage" else "}")
        self.after_type = block == "record"

    def _skip_body(self) -> None:
        """Moves past the closing brace. Where braces do not balance, the indentation says which one that is."""
        text = self.text
        is_indented = _INDENTED_LINE.match(text, self.position) is not None
        self.depth = 1
        for token in _TOKEN_IN_BODY.finditer(text, self.position):
            first = text[token.start()]
            if first == "{":
                self.depth += 1
            elif first == "#":
                self._conditional(token)
            elif first == "}":
                self.depth -= 1
                at_margin = text[token.start() - 1] == "\n"
                if self.depth <= 0 or (is_indented and at_margin and _NEW_PARAGRAPH.match(text, token.end())):
                    self.position, self.depth = token.end(), 0
                    return
        self.position, self.depth, self.finished = len(text) - 1, 0, False

    def _directive(self, token: re.Match[str]) -> None:
        if guard := _INCLUDE_GUARD.match(self.text, token.start()):
            self._follow(guard.end(), "if", "")
            self.position = guard.end()
            self.pending.append(newlines(guard[0]))
            return
        word, rest = self._conditional(token)
        name = _MACRO_NAME.match(rest) if word in _DEFINITIONS else None
        if name and not self.after_type and is_preamble("".join(self.pending[-64:])):
            self._emit(newlines(self._take_pending()), f"#define {name[1]} 1", "\\\n1" * token[0].count("\n"))
        else:
            self.pending.append(newlines(token[0]))

    def _conditional(self, token: re.Match[str]) -> tuple[str, str]:
        """Follows the directive if it is a conditional one, and returns its first word and the rest."""
        parts = _DIRECTIVE_PARTS.match(token[0])
        word, rest = (parts[1], parts[2]) if parts else ("", "")
        if word in _CONDITIONALS:
            self._follow(token.end(), word, _DIRECTIVE_NOISE.sub(" ", rest))
        return word, rest

    def _follow(self, position: int, word: str, test: str) -> None:
        self.line += self.text.count("\n", self.line_counted_to, position)
        self.line_counted_to = position
        if not self.depth and any(branch.test == "0" for branch in self.conditions.chain[-1:]):
            self._emit(newlines(self._take_pending()))  # `#if 0` may hold prose, which begins no declaration
        self.conditions.follow(self.line, word, test)
        if word.startswith("if"):
            self.depths_at_if.append((self.depth, len(self.blocks)))
        elif word == "endif":
            del self.depths_at_if[-1:]
        elif self.depths_at_if:
            # Each branch starts from the same braces, though each may open one that a shared `}` closes.
            depth, block_count = self.depths_at_if[-1]
            if self.depth:
                self.depth = depth
            elif len(self.blocks) > block_count:
                self._emit(newlines(self._take_pending()), "};" * (len(self.blocks) - block_count))
                del self.blocks[block_count:]


def _is_unfinished(head: str) -> bool:
    """Whether a brace after `head` belongs to a default argument or to a constructor's initialisers."""
    in_parameters = head.count("(") > head.count(")") and head.rstrip().endswith("=")
    return in_parameters or _MEMBER_INITIALISER.search(head[-1000:]) is not None
