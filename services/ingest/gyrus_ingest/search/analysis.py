"""All that searching needs to know of some file versions. It runs in a parser process, once for each version."""

import re
from array import array
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gyrus_ingest.blobs.parser import cpu_limit
from gyrus_ingest.facts import facts_of, keys_of
from gyrus_shared.index.passages import Passage, passages_of
from gyrus_shared.search.arrays import Ragged
from gyrus_shared.search.postings import Postings
from gyrus_shared.search.segment import (
    FILE,
    PASSAGE,
    PIECE,
    ROLES,
    TRAITS,
    WHOLE,
    FileInfo,
    Segment,
    file_keys,
    label_of,
)
from gyrus_shared.search.stored_facts import encode_facts
from gyrus_shared.search.terms import Terms, hashed, hashed_names, terms_in, terms_of
from gyrus_shared.source.comments import code_only
from gyrus_shared.source.documents import Document
from gyrus_shared.source.languages import LANGUAGES
from gyrus_shared.source.roles import Role, Surroundings
from gyrus_shared.source.words import identifiers_in

NAME_REPEATS, PATH_REPEATS = 3, 2  # a word says more as part of a name than in a body
BASE_LENGTH = 10  # terms added to each length, or a tiny passage would win by its path alone
MAX_LENGTH = 2**16 - 1
READ_CHARS = 20_000  # a longer passage is one minified line
FILLER_WORDS = 4  # fewer than these outside any symbol is an `#endif` or a closing brace
ORDINARY = round(0.6 * WHOLE)  # the share of code, and of function bodies, credited to files that are not programs

_FILE_NAME = re.compile(r"(?<![\w.-])\w++(?>[.-]\w++)++")
_PROGRAMS = frozenset({Role.SOURCE, Role.TEST, Role.EXAMPLE, Role.VENDORED, Role.GENERATED})
_BODIES = frozenset({"function", "method", "test"})
_LICENCE = re.compile(r"SPDX-License-Identifier|Copyright (?:\([cC]\)|©|\d{4})|Licensed under|subject to the terms of")
_HEADER_LINES = 25


class Unanalysed(NamedTuple):
    path: str
    info: FileInfo
    surroundings: Surroundings
    document: Document | None  # None for a file that was skipped


class AnalysisTask(NamedTuple):
    files: list[Unanalysed]
    parser: int
    parse: bool = True

    def for_one_file(self, place: int, *, parse: bool) -> "AnalysisTask":
        return self._replace(files=[self.files[place]], parse=parse and self.parse)

    def fulfil(self) -> Segment:
        return analyse(self.files, parse=self.parse)


class _AnalysedPassage(NamedTuple):
    place: tuple[int, ...]  # a PASSAGE
    traits: tuple[int, ...]  # TRAITS
    length: int
    terms: Terms
    defined: Terms
    used: Terms
    mentioned: Terms


class _AnalysedFile(NamedTuple):
    row: tuple[int, ...]  # a FILE
    text: bytes
    pieces: Sequence[tuple[int, ...]]  # each a PIECE
    labels: list[bytes]
    passages: list[_AnalysedPassage]
    keys: Terms
    facts: bytes
    links: Terms


def analyse(files: Sequence[Unanalysed], *, parse: bool = True) -> Segment:
    analysed = [_analyse_file(file, parse=parse) for file in files]
    passages = [passage for file in analysed for passage in file.passages]
    pieces = np.array([piece for file in analysed for piece in file.pieces], PIECE)
    places = np.array([passage.place for passage in passages], PASSAGE)
    defines = _hashes([passage.defined for passage in passages])
    return Segment(
        files=np.array([file.row for file in analysed], FILE),
        paths=Ragged.of_buffers([file.path.encode() for file in files]),
        infos=Ragged.of_buffers([file.info.encoded() for file in files]),
        text=Ragged.of_buffers([file.text for file in analysed]),
        facts=Ragged.of_buffers([file.facts for file in analysed]),
        pieces=Ragged.of_lengths([len(file.pieces) for file in analysed], pieces),
        passages=Ragged.of_lengths([len(file.passages) for file in analysed], places),
        labels=Ragged.of_buffers([label for file in analysed for label in file.labels]),
        traits=np.array([passage.traits for passage in passages], TRAITS),
        defines=defines,
        terms=Postings.of(_hashes([passage.terms for passage in passages])),
        defined=Postings.of(defines),
        used=Postings.of(_hashes([passage.used for passage in passages])),
        mentioned=Postings.of(_hashes([passage.mentioned for passage in passages])),
        keys=Postings.of(_hashes([file.keys for file in analysed])),
        links=Postings.of(_hashes([file.links for file in analysed])),
    )


def _hashes(rows: Sequence[Terms]) -> Ragged:
    return Ragged.of_buffers(rows, np.uint32)


def _analyse_file(file: Unanalysed, *, parse: bool) -> _AnalysedFile:
    document = file.document or Document.of(file.path, file.info.blob, None, [])
    text = document.text
    role = file.surroundings.role_of(file.path, text)
    data = text.encode()
    # Indexed by line, from 1.
    offsets: list[int] = [0, 0, *(np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1).tolist()]
    pieces = [
        (offsets[line], offsets[after], after - 1, piece.ordinal, piece.depth, piece.head)
        for piece, line, after in zip(document.pieces, document.starts, document.starts[1:], strict=False)
    ]
    with cpu_limit():
        facts = facts_of(document, text, parse=parse and file.info.reason != "minified")
    reader, passages = _PassageReader(document, text, role, offsets), list(passages_of(document))
    analysed = [reader.read(passage, is_alone=len(passages) == 1) for passage in passages]
    length = sum(passage.length for passage in analysed)
    name = hashed(file.path.rpartition("/")[2])
    row = ROLES.index(role), file.document is not None, file.info.reason is None, name, length
    labels = [label_of(piece) for piece in document.pieces]
    encoded, links = encode_facts(facts) if facts else b"", hashed_names(set(keys_of(document, text, facts)))
    return _AnalysedFile(row, data, pieces, labels, analysed, hashed_names(file_keys(document)), encoded, links)


class _PassageReader:
    def __init__(self, document: Document, text: str, role: Role, offsets: list[int]) -> None:
        self._document, self._role, self._offsets = document, role, offsets
        language = LANGUAGES.get(document.language or "")
        self._has_names = language is not None and language.has_names
        self._is_program = self._has_names and role in _PROGRAMS and bool(language and language.calls == "parentheses")
        self._names_files = role in (Role.BUILD, Role.DOCS) or (role == Role.SOURCE and document.language == "shell")
        self._code_lines = code_only(text, language.name).split("\n") if language and self._has_names else []
        self._path_terms = terms_of(document.path) * PATH_REPEATS

    def read(self, passage: Passage, *, is_alone: bool) -> _AnalysedPassage:
        text, places = passage.text[:READ_CHARS], self._document.places_of(passage.line, passage.end_line)
        pieces = self._document.pieces[places.start : places.stop]
        words = identifiers_in(text)
        code = identifiers_in("\n".join(self._code_lines[passage.line - 1 : passage.end_line])[:READ_CHARS])
        own_terms, name_terms = terms_in(words), set(terms_of(" ".join(piece.symbol for piece in pieces)))

        code_share, body_share = ORDINARY, ORDINARY
        is_licence = False
        if self._is_program:
            code_share = min(WHOLE, round(WHOLE * len(code) / (len(words) + 1)))
            body_share = WHOLE if passage.piece.kind in _BODIES else 0
            is_licence = passage.line < _HEADER_LINES and code_share < WHOLE / 2 and bool(_LICENCE.search(text))
        is_filler = not (passage.piece.head or is_alone) and (len(own_terms) < FILLER_WORDS or is_licence)
        length = min(MAX_LENGTH, len(own_terms) + BASE_LENGTH)

        start, stop = self._offsets[passage.line], self._offsets[passage.end_line + 1]
        # Blank lines can make a run of small symbols long enough to cut, and one of them names all its parts.
        is_within = passage.piece in pieces
        named_by = self._document.pieces.index(passage.piece, places.start if is_within else 0)
        return _AnalysedPassage(
            place=(start, stop, passage.line, passage.end_line, named_by, passage.part),
            traits=(len(passage.text), length, code_share, body_share, is_filler, passage.part > 0, self._has_names),
            length=length,
            terms=own_terms + array("I", name_terms) * NAME_REPEATS + self._path_terms,
            defined=hashed_names(sorted({piece.name for piece in pieces if piece.head and not passage.part})),
            used=hashed_names(set(words if self._role == Role.DOCS else code)),
            mentioned=hashed_names(_FILE_NAME.findall(text) if self._names_files else ()),
        )
