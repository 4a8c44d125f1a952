"""A reply's text, within a budget of tokens.

A repository's text is data. It appears only behind a line number or `>`, or escaped onto a line that the reply itself
began, so it cannot pass for a heading or a warning.
"""

import re
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from string import ascii_lowercase

# Clients warn at 10,000 tokens, and cut or divert a reply at 25,000 tokens or 50,000 characters.
USUAL_TOKENS = 9_300
MOST_TOKENS = 16_000
MOST_BYTES = 44_000
WARNING_TOKENS, WARNING_BYTES = 1_500, 4_000  # on top of those

# Set for a call whose client shows less. Its warnings and closing lines must then fit within that too.
INLINE_BYTES = ContextVar[int | None]("inline_bytes", default=None)
FEW_WARNING_BYTES, CLOSING_BYTES = 900, 400

LINE_CHARS = 1_000
FIELD_CHARS = 300

# What a reader could take for a line break, and what hides or reorders text.
_ACTIVE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]")
# About where a model's tokeniser cuts ASCII. Dense text, such as hashes and base64, falls into many short pieces.
_TOKEN = re.compile(r"[_.]?[A-Z]?[a-z]{1,8}|[A-Z]{1,3}|[0-9]|[ \t]{2,16}|\t|[!-/:-@\[-`{-~]{1,2}|\n")
_NO_WORD = re.compile(r"[a-z]{20,}")
_LETTERS_ALIKE = bytes.maketrans(ascii_lowercase.encode(), b"a" * 26)


def tokens(text: str) -> int:
    """An estimate, since each client's model counts in its own way. A CJK character counts as two."""
    data = text.encode()
    beyond_ascii = len(data) - len(text.encode("ascii", "ignore"))
    has_no_word = b"a" * 20 in data.translate(_LETTERS_ALIKE)  # which is rare, and many times quicker to tell
    in_no_word = sum(map(len, _NO_WORD.findall(text))) if has_no_word else 0
    return len(_TOKEN.findall(text)) + in_no_word // 2 + beyond_ascii * 2 // 3


def inline(text: object, limit: int = FIELD_CHARS) -> str:
    """On one line, and clipped."""
    whole = str(text)
    if len(whole) <= limit and whole.isprintable():
        return whole
    escaped = _ACTIVE.sub(lambda found: found[0].encode("unicode_escape").decode(), whole[: limit + 1])
    return escaped if len(escaped) <= limit else f"{escaped[:limit]}… [clipped: {len(whole):,} characters in all]"


def numbered(code: str, first_line: int) -> list[str]:
    return [f"{number}|{inline(line, LINE_CHARS)}" for number, line in enumerate(_lines(code), first_line)]


def quoted(text: str, most_lines: int | None = None, line_chars: int = LINE_CHARS) -> list[str]:
    lines = _lines(text.strip("\n"))
    shown = [f"> {inline(line, line_chars)}".rstrip() for line in lines[:most_lines]]
    return [*shown, f"({count(len(lines) - len(shown), 'more line')})"] if len(shown) < len(lines) else shown


def _lines(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")]


def place(file: str, lines: object = None, symbol: str | None = None) -> str:
    return f"{inline(file)}{f':{lines}' if lines else ''} {inline(symbol or '')}".rstrip()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def folder_line(path: str, files: int, lines: int, role: str) -> str:
    return f"- {inline(path)}/ {count(files, 'file')}, {count(lines, 'line')}, {role}"


class TextPage:
    """Lines, for as long as they fit."""

    def __init__(self, most_tokens: int = USUAL_TOKENS, most_bytes: int = MOST_BYTES) -> None:
        self.lines: list[str] = []
        if inline_bytes := INLINE_BYTES.get():
            most_bytes = min(most_bytes, inline_bytes - FEW_WARNING_BYTES - CLOSING_BYTES)
        self._tokens_left, self.bytes_left = most_tokens, most_bytes

    def add(self, *lines: str) -> bool:
        """All of them, or none."""
        text = "\n".join(lines) + "\n"
        if (size := len(text.encode())) > self.bytes_left or (cost := tokens(text)) > self._tokens_left:
            return False
        self.lines += lines
        self._tokens_left -= cost
        self.bytes_left -= size
        return True

    def fill(self, blocks: Iterable[str | Sequence[str]]) -> int:
        """Lines or blocks of lines, up to the first that does not fit. Gives how many did."""
        added = 0
        for block in blocks:
            if not (self.add(block) if isinstance(block, str) else self.add(*block)):
                break
            added += 1
        return added

    def fill_some(self, blocks: Sequence[Sequence[str]]) -> int:
        """As `fill`, but if not even the first block fits its start is shown, so that paging always moves on."""
        if (added := self.fill(blocks)) or not blocks:
            return added
        left_out = len(blocks[0]) - self.fill(blocks[0])
        self.lines.append(f"({count(left_out, 'more line')})")
        return 1

    def part(self, share: float) -> "TextPage":
        """A page for a section that may take at most this share of what is left."""
        return TextPage(int(self._tokens_left * share), int(self.bytes_left * share))

    def reserve(self, section: "TextPage") -> list[str]:
        """Makes room for a section that comes later in the reply, and gives its lines."""
        text = "\n".join(section.lines)
        self._tokens_left -= tokens(text)
        self.bytes_left -= len(text.encode())
        return section.lines

    def text(self, warnings: Iterable[str] = (), *closing: str) -> str:
        head = TextPage(WARNING_TOKENS, FEW_WARNING_BYTES if INLINE_BYTES.get() else WARNING_BYTES)
        lines = [f"Warning: {inline(warning, 800)}" for warning in dict.fromkeys(warnings)]
        left_out = len(lines) - head.fill(lines)
        more = [f"Warning: {count(left_out, 'more warning')} did not fit."] if left_out else []
        return "\n".join([*head.lines, *more, *self.lines, *closing])


def more(shown: int, offset: int, total: int, advice: str = "") -> list[str]:
    """The closing line of a list that goes on."""
    if offset and not shown:
        return [f"`offset` is past the end: there are {total:,}."]
    left = total - offset - shown
    return [f"Cut: {left:,} more. Call again with offset={offset + shown}{advice}."] if left > 0 else []
