"""A text file, as the pieces that tile it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from gyrus_shared.source.pieces import Piece


@dataclass(frozen=True, slots=True)
class Document:
    """A text file at some commit."""

    path: str
    blob: str
    language: str | None
    pieces: Sequence[Piece]
    starts: list[int]  # the line, from 1, on which each piece starts; then one past the last line

    @classmethod
    def of(cls, path: str, blob: str, language: str | None, pieces: Sequence[Piece]) -> "Document":
        return cls(path, blob, language, pieces, list(accumulate((p.text.count("\n") for p in pieces), initial=1)))

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    def place_of(self, line: int) -> int:
        """Which of the pieces holds that line."""
        return bisect_right(self.starts, line) - 1

    def places_of(self, first: int, last: int) -> range:
        """The pieces that hold lines `first` to `last`."""
        return range(self.place_of(first), bisect_right(self.starts, last))

    def lines(self, first: int, last: int) -> str:
        """Lines `first` to `last`, from 1 and inclusive, each with its newline."""
        start, stop = bisect_right(self.starts, first) - 1, bisect_right(self.starts, last)
        lines, offset = "".join(piece.text for piece in self.pieces[start:stop]).split("\n")[:-1], self.starts[start]
        return "".join(f"{line}\n" for line in lines[first - offset : last - offset + 1])
