"""One scope's notes in a form that is quick to search. Notes come and go one at a time."""

import bisect
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gyrus_memory.notes.note import Audience
from gyrus_memory.recall.dates import tells_when
from gyrus_memory.recall.postings import GrowingPostings
from gyrus_memory.terms import content_terms, label_of
from gyrus_shared.embedders.model import Vectors

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_ROW = 0  # holds no note and scores nothing, so that a missing neighbour needs no special case
CONTEXT_SECONDS = 30 * 60  # notes further apart than this were not written together

_NOTE_BYTES = 440  # what Python spends on the dictionaries and lists
_COLUMNS = {
    "live": np.bool_,
    "audience": np.intp,
    "written": np.float64,
    "length": np.float32,
    "asks": np.bool_,
    "tells_when": np.bool_,
    "before": np.intp,
    "after": np.intp,
}


class Entry(NamedTuple):
    id: str
    audience: Audience
    author: str
    written: float  # in seconds
    arrival: int
    text: str
    labels: tuple[str, ...]  # its tags and its key
    vector: Vectors | None


class _Place(NamedTuple):
    written: float
    arrival: int
    row: int


class _Held(NamedTuple):
    place: _Place
    thread: list[_Place]
    labels: tuple[str, ...]
    has_vector: bool


class Index:
    def __init__(self) -> None:
        self.ids = [""]  # by row
        self.vectors: Vectors = np.zeros((1, 0), np.float32)
        self._columns: dict[str, np.ndarray] = {name: np.zeros(1, kind) for name, kind in _COLUMNS.items()}
        self._held: dict[str, _Held] = {}
        self._rows: dict[str, int] = {}  # apart from `_held`, since a recall looks up over a thousand
        self._audiences: dict[Audience, int] = {}
        # An author's notes for one audience, in order. Context stays within one, so it never comes from a hidden note.
        self._threads: defaultdict[tuple[int, str], list[_Place]] = defaultdict(list)
        self._terms, self._label_terms = GrowingPostings(), GrowingPostings()
        self._add_terms("", ())  # for NO_ROW

    def __len__(self) -> int:
        return len(self._held)

    def __getitem__(self, column: str) -> np.ndarray:
        return self._columns[column][: len(self.ids)]

    @property
    def nbytes(self) -> int:
        per_row = _NOTE_BYTES + int(self.vectors[0].nbytes)
        return len(self.ids) * per_row + self._terms.nbytes + self._label_terms.nbytes

    def row_of(self, note_id: str) -> int:
        return self._rows.get(note_id, NO_ROW)

    def rows_of(self, note_ids: Iterable[str]) -> Rows:
        return np.fromiter(filter(None, map(self._rows.get, note_ids)), np.intp)

    def is_current(self, note_id: str, labels: tuple[str, ...], has_vector: bool) -> bool:
        """Nothing else of an entry can change."""
        held = self._held.get(note_id)
        return held is not None and (held.labels, held.has_vector) == (labels, has_vector)

    @property
    def audiences(self) -> Collection[Audience]:
        return self._audiences.keys()

    def samples(self, audiences: Collection[Audience]) -> dict[str, Audience]:
        """The ids of the first and the last note of each, if it has any."""
        wanted = {self._audiences[audience]: audience for audience in audiences}
        rows = np.flatnonzero(self["live"] & np.isin(self["audience"], list(wanted)))
        found: dict[str, Audience] = {}
        for ordered in (rows, rows[::-1]):
            numbers, firsts = np.unique(self["audience"][ordered], return_index=True)
            found |= {self.ids[row]: wanted[number] for number, row in zip(numbers, ordered[firsts], strict=True)}
        return found

    def visible(self, may_see: Callable[[Audience], bool]) -> Mask:
        allowed = np.array([*map(may_see, self._audiences), False])
        mask: Mask = allowed[self["audience"]] & self["live"]
        return mask

    def holders(self, term: int, visible: Mask) -> tuple[Rows, NDArray[np.uint8]]:
        """The visible rows that hold a term, and how often each does."""
        _, rows, counts = self._terms.find(term)
        is_visible = visible[rows]
        return rows[is_visible].astype(np.intp), counts[is_visible]

    def labelled(self, terms: Sequence[int], visible: Mask) -> Rows:
        """The visible rows that have one of the terms in their label, tags or key."""
        rows = self._label_terms.find(*terms).texts
        return rows[visible[rows]].astype(np.intp)

    def similarities(self, vector: Vectors) -> NDArray[np.float32]:
        if len(vector) != self.vectors.shape[1]:  # no note has a vector yet
            return np.zeros(len(self.ids), np.float32)
        # Not a matrix product, whose threads would fight those of the other calls for the cores.
        similarities: NDArray[np.float32] = np.vecdot(self.vectors[: len(self.ids)], vector)
        return similarities

    def add(self, entry: Entry) -> None:
        self.remove(entry.id)
        row = len(self.ids)
        self._make_room(row, entry.vector)
        self.ids.append(entry.id)
        self._rows[entry.id] = row
        if entry.vector is not None:
            self.vectors[row] = entry.vector

        length = self._add_terms(entry.text, entry.labels)
        audience, columns = self._audiences.setdefault(entry.audience, len(self._audiences)), self._columns
        columns["live"][row], columns["audience"][row], columns["written"][row] = True, audience, entry.written
        columns["length"][row], columns["tells_when"][row] = length, tells_when(entry.text)
        columns["asks"][row] = entry.text.endswith(("?", "？"))

        place, thread = _Place(entry.written, entry.arrival, row), self._threads[audience, sys.intern(entry.author)]
        self._held[entry.id] = _Held(place, thread, entry.labels, entry.vector is not None)
        position = bisect.bisect(thread, place)
        thread.insert(position, place)
        self._link(thread, position)
        self._link(thread, position + 1)

    def remove(self, note_id: str) -> None:
        """Its row stays, dead, until the index is next loaded."""
        if held := self._held.pop(note_id, None):
            del self._rows[note_id]
            self._columns["live"][held.place.row], self.vectors[held.place.row] = False, 0
            position = bisect.bisect_left(held.thread, held.place)
            del held.thread[position]
            self._link(held.thread, position)

    def _add_terms(self, text: str, labels: tuple[str, ...]) -> int:
        """Of the next row. Gives its length."""
        terms = content_terms(" ".join([text, *labels]))
        self._terms.append(terms)
        self._label_terms.append(content_terms(" ".join([label_of(text), *labels])))
        return len(terms)

    def _link(self, thread: list[_Place], position: int) -> None:
        """Join or part the notes on either side of `position`."""
        first = thread[position - 1] if position else None
        second = thread[position] if position < len(thread) else None
        close = first and second and second.written - first.written <= CONTEXT_SECONDS
        if first:
            self._columns["after"][first.row] = second.row if second and close else NO_ROW
        if second:
            self._columns["before"][second.row] = first.row if first and close else NO_ROW

    def _make_room(self, row: int, vector: Vectors | None) -> None:
        if vector is not None and not self.vectors.shape[1]:
            self.vectors = np.zeros((len(self.vectors), len(vector)), np.float32)
        if row == len(self.vectors):
            self.vectors = _doubled(self.vectors)
            self._columns = {name: _doubled(column) for name, column in self._columns.items()}


def _doubled(values: np.ndarray) -> np.ndarray:
    """The new half takes no memory until it is written."""
    doubled = np.zeros((2 * len(values), *values.shape[1:]), values.dtype)
    doubled[: len(values)] = values
    return doubled
