"""A segment: some file versions with their text, symbols, passages and postings, in arrays that never change.

Offsets and places count within a file, so that files can be copied to another segment as they are.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np

from gyrus_shared.index.passages import Passage
from gyrus_shared.search.arrays import Mask, Ragged
from gyrus_shared.search.postings import Postings
from gyrus_shared.search.stored_facts import decode_facts
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import Facts
from gyrus_shared.source.pieces import OUTPUT_KIND, Piece
from gyrus_shared.source.roles import Role

# Raise it when these arrays change, or when analysis gives others for the same pieces. Segments are then made again
# from the stored pieces, without git.
SEGMENT_FORMAT = 2

ROLES = list(Role)

FILE = np.dtype(
    [
        ("role", "u1"),  # a place in ROLES
        ("is_text", "?"),  # false for a file that was skipped
        ("has_symbols", "?"),
        ("name", "<u4"),  # hashed
        ("length", "<u4"),  # the sum of its passages'
    ]
)
PIECE = np.dtype(
    [
        ("start", "<u4"),  # in bytes
        ("stop", "<u4"),
        ("end_line", "<u4"),
        ("ordinal", "<u4"),
        ("depth", "u1"),
        ("head", "?"),
    ]
)
PASSAGE = np.dtype(
    [
        ("start", "<u4"),
        ("stop", "<u4"),
        ("line", "<u4"),
        ("end_line", "<u4"),
        ("piece", "<u4"),  # the one that names it
        ("part", "<u4"),  # above 0, it continues the symbol of the passage before
    ]
)
TRAITS = np.dtype(
    [
        ("chars", "<i4"),
        ("length", "<u2"),  # in terms
        ("code", "u1"),  # the share of its words that are outside comments and strings, in parts of WHOLE
        ("body", "u1"),  # WHOLE in a function
        ("filler", "?"),  # a licence header, or a few words between symbols
        ("continues", "?"),
        ("linkable", "?"),  # code can use the names that it defines, which are no headings or keys
    ],
)
WHOLE = 255


class FileInfo(NamedTuple):
    blob: str
    language: str | None
    reason: str | None  # why it is stored whole or skipped

    def encoded(self) -> bytes:
        return "\0".join(field or "" for field in self).encode()


def label_of(piece: Piece) -> bytes:
    return f"{piece.symbol}\0{piece.kind}\0{piece.condition}".encode()


def file_keys(document: Document) -> list[str]:
    """What a file can be found by: its name, and the def_keys of itself and its symbols."""
    owners = [Piece(""), Piece("", kind=OUTPUT_KIND), *(piece for piece in document.pieces if piece.head)]
    return [document.path.rpartition("/")[2], *(owner.def_key(document.path) for owner in owners)]


@dataclass(frozen=True)
class Segment:
    # By file.
    files: np.ndarray  # of FILE
    paths: Ragged
    infos: Ragged  # each an encoded FileInfo
    text: Ragged  # UTF-8
    facts: Ragged  # see `stored_facts`; empty for documents and data
    pieces: Ragged  # of PIECE
    passages: Ragged  # of PASSAGE
    # By piece.
    labels: Ragged
    # By passage.
    traits: np.ndarray  # of TRAITS
    defines: Ragged  # the hashed names of the symbols that start in it, unqualified and case-sensitive
    # From a hash to passages.
    terms: Postings
    defined: Postings
    used: Postings  # names outside comments and strings
    mentioned: Postings  # file names, in build files, scripts and documents
    # From a hash to files.
    keys: Postings  # see `file_keys`
    links: Postings  # see `facts.Key`

    @classmethod
    def merged(cls, segments: Sequence["Segment"], kept: Sequence[Mask] | None = None) -> "Segment":
        """The files that are kept from each segment, in that order, as one segment. Nothing is analysed again."""
        files = kept or [np.ones(len(segment.files), np.bool_) for segment in segments]
        pieces = [segment.pieces.spread(mask) for segment, mask in zip(segments, files, strict=True)]
        passages = [segment.passages.spread(mask) for segment, mask in zip(segments, files, strict=True)]

        def rows(name: str, masks: Sequence[Mask]) -> np.ndarray:
            return np.concatenate([getattr(each, name)[mask] for each, mask in zip(segments, masks, strict=True)])

        def lists(name: str, masks: Sequence[Mask]) -> Ragged:
            return Ragged.joined([getattr(each, name).only(mask) for each, mask in zip(segments, masks, strict=True)])

        def postings(name: str, masks: Sequence[Mask]) -> Postings:
            return Postings.merged([getattr(each, name) for each in segments], masks)

        return cls(
            files=rows("files", files),
            paths=lists("paths", files),
            infos=lists("infos", files),
            text=lists("text", files),
            facts=lists("facts", files),
            pieces=lists("pieces", files),
            passages=lists("passages", files),
            labels=lists("labels", pieces),
            traits=rows("traits", passages),
            defines=lists("defines", passages),
            terms=postings("terms", passages),
            defined=postings("defined", passages),
            used=postings("used", passages),
            mentioned=postings("mentioned", passages),
            keys=postings("keys", files),
            links=postings("links", files),
        )

    @cached_property
    def path_list(self) -> list[str]:
        return self.paths.strings()

    def info(self, file: int) -> FileInfo:
        blob, language, reason = self.infos.string(file).split("\0")
        return FileInfo(blob, language or None, reason or None)

    def role(self, file: int) -> Role:
        role: Role = ROLES[self.files["role"][file]]
        return role

    def document(self, file: int) -> "SegmentDocument":
        blob, language, _ = self.info(file)
        pieces = _Pieces(self, file)
        starts = [1, *(pieces.rows["end_line"] + 1).tolist()]
        stored = pieces.data, self.passages[file], self.facts[file].data
        return SegmentDocument(self.path_list[file], blob, language, pieces, starts, self.role(file), *stored)


@dataclass(frozen=True, eq=False)
class SegmentDocument(Document):
    """Only what is read of it is decoded."""

    role: Role
    data: memoryview
    passage_rows: np.ndarray
    stored_facts: memoryview

    @cached_property
    def facts(self) -> Facts:
        return decode_facts(self.stored_facts)

    @property
    def text(self) -> str:
        return str(self.data, "utf-8")

    def passage(self, place: int) -> Passage:
        start, stop, line, end_line, piece, part = self.passage_rows.item(place)
        return Passage(self.path, line, end_line, str(self.data[start:stop], "utf-8"), self.pieces[piece], part)

    def passages(self) -> list[Passage]:
        return [self.passage(place) for place in range(len(self.passage_rows))]

    def passages_over(self, first: int, last: int) -> range:
        """The places of the passages that hold any of lines `first` to `last`."""
        rows = self.passage_rows
        return range(int(rows["end_line"].searchsorted(first)), int(rows["line"].searchsorted(last, "right")))


class _Pieces(Sequence[Piece]):
    def __init__(self, segment: Segment, file: int) -> None:
        self.rows, self.data = segment.pieces[file], segment.text[file].data
        self._labels, self._first = segment.labels, int(segment.pieces.starts[file])
        self._decoded: list[Piece | None] = [None] * len(self.rows)

    def __len__(self) -> int:
        return len(self._decoded)

    def __iter__(self) -> Iterator[Piece]:
        return map(self._piece, range(len(self)))

    @overload
    def __getitem__(self, place: int) -> Piece: ...
    @overload
    def __getitem__(self, place: slice) -> list[Piece]: ...
    def __getitem__(self, place: int | slice) -> Piece | list[Piece]:
        if isinstance(place, slice):
            return [self._piece(each) for each in range(*place.indices(len(self)))]
        return self._decoded[place] or self._piece(place)

    def _piece(self, place: int) -> Piece:
        piece = self._decoded[place]
        if piece is None:
            start, stop, _, ordinal, depth, head = self.rows.item(place)
            symbol, kind, condition = self._labels.string(self._first + place % len(self)).split("\0")
            piece = Piece(str(self.data[start:stop], "utf-8"), symbol, kind, ordinal, condition, depth, head)
            self._decoded[place] = piece
        return piece
