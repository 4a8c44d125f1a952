"""A commit's files and passages, numbered in order of path and line whichever segments hold them.

Everything is counted after the other files of those segments are masked out, so no reply depends on the packing.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from gyrus_retrieve.index.documents import recent_document
from gyrus_shared.index.passages import Passage
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.arrays import Indexes, Mask
from gyrus_shared.search.bm25 import Scores, damping_of
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.postings import Hashes, Matches
from gyrus_shared.search.segment import FILE, ROLES, TRAITS, FileInfo, Segment, SegmentDocument
from gyrus_shared.search.terms import hashed, terms_of
from gyrus_shared.source.roles import Role

FILE_K1, FILE_B = 3.0, 0.9  # a file has to dwell on a word before it is about it, the more so the longer it is

Numbers = NDArray[np.int32]
Field = Literal["terms", "defined", "used", "mentioned"]

_BRANCHING = "if elif elsif unless case switch while"
_LOGGING = "log logger print printf println fprintf debug assert"
_ABSENT = -(2**30)  # stays negative when a place within a file is added to it


class Layer(NamedTuple):
    """What one segment contributes."""

    pack: Pack
    segment: Segment
    live: Mask  # by its files


class Corpus:
    def __init__(self, layers: Sequence[Layer], repo: Repo | None = None) -> None:
        """With `repo`, what is decoded of its files is cached."""
        self.layers, self._repo = layers, repo
        rows = [np.flatnonzero(layer.live) for layer in layers]
        paths = [layer.segment.path_list[row] for layer, own in zip(layers, rows, strict=True) for row in own.tolist()]
        order = np.array(sorted(range(len(paths)), key=paths.__getitem__), np.intp)

        def by_file(columns: Sequence[np.ndarray], dtype: np.dtype[np.generic] | type) -> np.ndarray:
            return np.concatenate([np.zeros(0, dtype), *columns]).astype(dtype, copy=False)[order]

        self.paths: list[str] = [paths[place] for place in order.tolist()]
        self.files = by_file([layer.segment.files[layer.live] for layer in layers], FILE)
        self._layer_of = by_file([np.full(len(own), number) for number, own in enumerate(rows)], np.int32)
        self._row_of = by_file(rows, np.int32)
        sizes = by_file([layer.segment.passages.lengths[layer.live] for layer in layers], np.int32)
        self.firsts: Numbers = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)  # each file's first passage
        self.file_of: Numbers = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)  # each passage's file

        # For each layer, what its files and passages are numbered here. Those of other commits are negative.
        self.file_numbers: list[Numbers] = []
        self.passage_numbers: list[Numbers] = []
        self.traits = np.zeros(len(self.file_of), TRAITS)
        for number, layer in enumerate(layers):
            self._number(layer.segment, np.flatnonzero(self._layer_of == number))

        self.damping = damping_of(self.traits["length"])
        self.file_damping: Scores = np.ones(len(sizes), np.float32)
        self.file_damping[sizes > 0] = damping_of(self.files["length"][sizes > 0], FILE_K1, FILE_B)
        self._documents: WeakValueDictionary[int, SegmentDocument] = WeakValueDictionary()

    def _number(self, segment: Segment, files: Indexes) -> None:
        """`files` are those that this segment holds."""
        file_numbers = np.full(len(segment.files), -1, np.int32)
        file_numbers[self._row_of[files]] = files
        shifts = np.where(file_numbers < 0, _ABSENT, self.firsts[file_numbers] - segment.passages.starts[:-1])
        numbers = segment.passages.spread(shifts.astype(np.int32)) + np.arange(len(segment.traits), dtype=np.int32)
        live = np.flatnonzero(numbers >= 0)
        # Records are copied many times faster as plain bytes.
        plain = f"V{TRAITS.itemsize}"
        self.traits.view(plain).put(numbers[live], segment.traits.view(plain).take(live))
        self.file_numbers.append(file_numbers)
        self.passage_numbers.append(numbers)

    def __len__(self) -> int:
        """Its passages."""
        return len(self.file_of)

    @property
    def nbytes(self) -> int:
        """Of its own arrays. The segments are mapped, and cost no private memory."""
        by_file = self.files, self._layer_of, self._row_of, self.firsts, self.file_damping, *self.file_numbers
        by_passage = self.file_of, self.traits, self.damping, *self.passage_numbers
        return sum(array.nbytes for array in (*by_file, *by_passage))

    # Files.

    def file(self, path: str) -> int | None:
        place = bisect_left(self.paths, path)
        return place if self.paths[place : place + 1] == [path] else None

    def info(self, file: int) -> FileInfo:
        segment, row = self._home(file)
        return segment.info(row)

    def role(self, file: int) -> Role:
        role: Role = ROLES[self.files["role"][file]]
        return role

    def is_text(self, file: int) -> bool:
        return bool(self.files["is_text"][file])

    def document(self, file: int) -> SegmentDocument:
        if (document := self._documents.get(file)) is None:
            segment, row = self._home(file)
            pack = self.layers[self._layer_of.item(file)].pack
            document = recent_document(self._repo, pack.id, segment, row) if self._repo else segment.document(row)
            self._documents[file] = document
        return document

    def text(self, file: int) -> str:
        segment, row = self._home(file)
        return segment.text.string(row)

    def files_linked(self, key: str) -> list[int]:
        """By a `facts.Key` and a name. These are hashed too."""
        wanted, layers = [hashed(key)], zip(self.layers, self.file_numbers, strict=True)
        found = (numbers.take(layer.segment.links.find(wanted).texts).tolist() for layer, numbers in layers)
        return sorted(file for files in found for file in files if file >= 0)

    @cached_property
    def line_counts(self) -> Numbers:
        """For each file. One that was skipped has none."""
        counts = np.zeros(len(self.paths), np.int32)
        for layer, numbers in zip(self.layers, self.file_numbers, strict=True):
            pieces = layer.segment.pieces
            rows = np.flatnonzero(layer.live & (pieces.lengths > 0))
            counts[numbers[rows]] = pieces.values["end_line"][pieces.starts[rows + 1] - 1]
        return counts

    def files_by(self, key: str) -> list[int]:
        """By a file's name or a def_key. Keys are hashed, so one of these may not have it."""
        return sorted(self.find_files([hashed(key)]).texts.tolist())

    def find_files(self, keys: Sequence[int] | Hashes) -> Matches:
        layers = zip(self.layers, self.file_numbers, strict=True)
        return Matches.joined([layer.segment.keys.find(keys).renumbered(numbers) for layer, numbers in layers])

    def files_named(self, name: str) -> list[int]:
        return [file for file in self.files_by(name) if self.paths[file].rpartition("/")[2] == name]

    def files_like(self, path: str) -> list[int]:
        """The files of that name that have passages, first those whose folders agree best."""

        def agreement(file: int) -> tuple[int, int, int]:
            ours = self.paths[file].split("/")
            pairs = zip(reversed(path.split("/")), reversed(ours), strict=False)
            agreeing = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            return -agreeing, self.files["role"][file], len(ours)

        return sorted((file for file in self.files_named(path.rpartition("/")[2]) if self.span(file)), key=agreement)

    def files_ending(self, path: str) -> list[int]:
        tail = f"/{path.removeprefix('./')}"
        return [file for file in self.files_like(path) if f"/{self.paths[file]}".endswith(tail)]

    def _home(self, file: int) -> tuple[Segment, int]:
        return self.layers[self._layer_of.item(file)].segment, self._row_of.item(file)

    # Passages.

    def span(self, file: int) -> range:
        """Its passages."""
        return range(self.firsts.item(file), self.firsts.item(file + 1))

    def passage(self, number: int) -> tuple[SegmentDocument, Passage]:
        file = self.file_of.item(number)
        document = self.document(file)
        return document, document.passage(number - self.firsts.item(file))

    def passage_text(self, number: int) -> str:
        """Several times quicker than `passage`."""
        file = self.file_of.item(number)
        segment, row = self._home(file)
        place = segment.passages.starts.item(row) + number - self.firsts.item(file)
        start, stop, *_ = segment.passages.values.item(place)
        offset = segment.text.starts.item(row)
        return str(segment.text.values.data[offset + start : offset + stop], "utf-8")

    @cached_property
    def symbol_firsts(self) -> Numbers:
        """For each passage, the one in which its symbol starts."""
        numbers = np.arange(len(self), dtype=np.int32)
        return np.maximum.accumulate(np.where(self.traits["continues"], 0, numbers))

    @cached_property
    def branches(self) -> NDArray[np.uint8]:
        """For each passage, about how many decisions it makes."""
        return self._counts(_BRANCHING)

    @cached_property
    def logging(self) -> NDArray[np.uint8]:
        """For each passage, about how often it logs, prints or asserts."""
        return self._counts(_LOGGING)

    def _counts(self, words: str) -> NDArray[np.uint8]:
        matches = self.find("terms", sorted(set(terms_of(words))))
        return np.minimum(np.bincount(matches.texts, matches.counts, len(self)), 255).astype(np.uint8)

    def find(self, field: Field, hashes: Sequence[int] | Hashes) -> Matches:
        """A passage's rows are in the order of `hashes`, and a file's rows for one hash lie together."""
        wanted, layers = np.asarray(hashes, np.uint32), zip(self.layers, self.passage_numbers, strict=True)
        return Matches.joined([getattr(each.segment, field).find(wanted).renumbered(own) for each, own in layers])

    def names_defined_in(self, passages: Indexes) -> tuple[Indexes, Hashes]:
        """A row for each name: a place among `passages`, and the name's hash."""
        files = self.file_of[passages]
        places: list[Indexes] = [np.zeros(0, np.intp)]
        hashes = [np.zeros(0, np.uint32)]
        for number, own in self._by_layer(files):
            segment = self.layers[number].segment
            rows = segment.passages.starts[self._row_of[files[own]]] + passages[own] - self.firsts[files[own]]
            places.append(own.repeat(segment.defines.starts[rows + 1] - segment.defines.starts[rows]))
            hashes.append(segment.defines.values[segment.defines.places(rows)])
        return np.concatenate(places), np.concatenate(hashes)

    def _by_layer(self, files: Indexes) -> Iterator[tuple[int, Indexes]]:
        """Each layer that holds any of the files, with their places."""
        layers = self._layer_of[files]
        for number in np.flatnonzero(np.bincount(layers)).tolist():
            yield number, np.flatnonzero(layers == number)

    # Symbols.

    def definers(self, name: str) -> list[int]:
        """The passages in which a symbol with that unqualified name starts."""
        return sorted(self.find("defined", [hashed(name)]).texts.tolist())

    def definitions(self, name: str) -> list[tuple[int, int]]:
        """The same as a file, and the place of the symbol's head among that file's pieces."""
        found = []
        for number in self.definers(name):
            document, passage = self.passage(number)
            for place in document.places_of(passage.line, passage.end_line):
                if document.pieces[place].head and document.pieces[place].name == name:
                    found.append((self.file_of.item(number), place))
        return found
