"""The unit of storage. A file version is a list of pieces that tile its text exactly."""

import re
from hashlib import blake2b
from typing import NamedTuple

NUL_SIGN = "\u2400"  # stands for a NUL, which Postgres cannot store
DIGEST_BYTES = 16
FILE_KIND = "file"
OUTPUT_KIND = "output"  # a notebook's results and metadata, which search passes over

_NO_WORD_BEFORE, _NO_WORD_AFTER = re.compile(r"(?<![\w@])"), re.compile(r"(?!\w)")
_ASIDE = re.compile(r"[ \t]*+(?:[/*@]|#(?!#| *define)|--)")  # starts a comment or a decorator


class Piece(NamedTuple):
    """Whole lines of a file, with the symbol that owns them.

    A symbol's *head* holds its leading comment, decorators and text up to its first member. The text between
    and after members belongs to the same symbol, one level deeper, and is no head. Text outside every symbol
    belongs to the file itself, whose name is empty. A piece knows neither its path nor its line, so code that
    only shifts stays the same piece.
    """

    text: str  # ends with a newline
    symbol: str = ""  # qualified with dots
    kind: str = FILE_KIND
    ordinal: int = 0  # tells apart a file's symbols of one name and kind, in order of appearance
    condition: str = ""  # the enclosing `#if` conditions
    depth: int = 0  # how many symbols enclose it
    head: bool = False

    @property
    def name(self) -> str:
        """The symbol, unqualified."""
        return self.symbol.rpartition(".")[2]

    def lines_before_name(self) -> int:
        """How many lines of a head are its comment and decorators, as far as its text tells."""
        text, name = self.text, self.name
        start = text.find(name) if name else -1
        while start >= 0:  # compiling an expression for each name would take ten times as long
            stands_alone = _NO_WORD_BEFORE.match(text, start) and _NO_WORD_AFTER.match(text, start + len(name))
            if stands_alone and not _ASIDE.match(text, text.rfind("\n", 0, start) + 1):
                return text.count("\n", 0, start)
            start = text.find(name, start + 1)
        return 0

    def digest(self) -> bytes:
        fields = f"{self.symbol}\0{self.kind}\0{self.ordinal}\0{self.condition}\0{self.depth}\0{self.head}\0{self.text}"
        return blake2b(fields.encode(), digest_size=DIGEST_BYTES).digest()

    def def_key(self, path: str) -> str:
        """The opaque name of the symbol that owns this piece in the file at `path`."""
        return blake2b(f"{path}\0{self.symbol}\0{self.kind}\0{self.ordinal}".encode(), digest_size=10).hexdigest()


def split_layout(layout: bytes) -> list[bytes]:
    """The digests of a file version's pieces, which are stored end to end."""
    return [layout[start : start + DIGEST_BYTES] for start in range(0, len(layout), DIGEST_BYTES)]
