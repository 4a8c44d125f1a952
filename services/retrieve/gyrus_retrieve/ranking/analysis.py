"""All that ranking needs to know of one file version. Commits that share the file share this."""

import re
import sys
from array import array
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from gyrus_retrieve.graph.lexing import lexer_for
from gyrus_retrieve.ranking.terms import Rows, hashed_names, terms_in, terms_of
from gyrus_shared.index.documents import Document
from gyrus_shared.index.passages import Passage, passages_of
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.roles import Role
from gyrus_shared.source.words import identifiers_in

NAME_REPEATS, PATH_REPEATS = 3, 2  # a word says more as part of a name than in a body
BASE_LENGTH = 10  # terms added to each length, or a scrap would win by its path alone
READ_CHARS = 20_000  # a longer passage is one minified line
FILLER_WORDS = 4  # fewer than these outside any symbol is an `#endif` or a closing brace
ORDINARY = 0.6  # the share of code, and of function bodies, credited to files that are not programs

TRAITS = np.dtype(
    [
        ("chars", "i4"),
        ("length", "f4"),  # in terms
        ("code", "f4"),  # the share of its words that are outside comments and strings
        ("body", "f4"),  # 1 in a function
        ("filler", "?"),  # a licence header, or a scrap between symbols
        ("continues", "?"),  # the symbol of the passage before
        ("linkable", "?"),  # code can use the names that it defines, which are no headings or keys
    ]
)
FILE_NAME = re.compile(r"(?<![\w.-])\w++(?>[.-]\w++)++")

_PROGRAMS = frozenset({Role.SOURCE, Role.TEST, Role.EXAMPLE, Role.VENDORED, Role.GENERATED})
_BODIES = frozenset({"function", "method", "test"})
_LICENCE = re.compile(r"SPDX-License-Identifier|Copyright (?:\([cC]\)|©|\d{4})|Licensed under|subject to the terms of")
_HEADER_LINES = 25
_PASSAGE_BYTES, _ANALYSIS_BYTES = 180, 2400  # what Python spends beyond text and arrays


@dataclass(frozen=True)
class Analysis:
    role: Role
    passages: list[Passage]
    traits: np.ndarray  # of TRAITS, by passage
    terms: Rows
    defined: Rows  # names, unqualified and case-sensitive
    used: Rows  # names outside comments and strings
    mentioned: Rows  # file names, in build files, scripts and documents
    passage_bytes: int

    @property
    def nbytes(self) -> int:
        rows = self.terms, self.defined, self.used, self.mentioned
        return _ANALYSIS_BYTES + self.passage_bytes + self.traits.nbytes + sum(each.nbytes for each in rows)


def analyse(document: Document, role: Role) -> Analysis:
    text, passages, lexer = document.text, list(passages_of(document)), lexer_for(document.language)
    is_program = role in _PROGRAMS and lexer is not None and lexer.language.calls == "parentheses"
    names_files = role in (Role.BUILD, Role.DOCS) or (role == Role.SOURCE and document.language == "shell")
    code_lines = lexer.blanked(text).split("\n") if lexer else []
    path_terms = terms_of(document.path) * PATH_REPEATS

    traits, terms, defined, used, mentioned = [], [], [], [], []
    for passage in passages:
        read, pieces = passage.text[:READ_CHARS], pieces_of(document, passage)
        words = identifiers_in(read)
        code = identifiers_in("\n".join(code_lines[passage.line - 1 : passage.end_line])[:READ_CHARS])
        own_terms, name_terms = terms_in(words), set(terms_of(" ".join(piece.symbol for piece in pieces)))
        terms.append(own_terms + array("I", name_terms) * NAME_REPEATS + path_terms)
        defined.append(hashed_names(last_name(piece) for piece in pieces if piece.head and not passage.part))
        used.append(hashed_names(set(words if role == Role.DOCS else code)))
        mentioned.append(hashed_names(FILE_NAME.findall(read) if names_files else ()))
        code_share, body = len(code) / (len(words) + 1), float(passage.piece.kind in _BODIES)
        is_licence = is_program and passage.line < _HEADER_LINES and code_share < 0.5 and _LICENCE.search(read)
        filler = not passage.piece.head and len(passages) > 1 and (len(own_terms) < FILLER_WORDS or bool(is_licence))
        shares = (min(1, code_share), body) if is_program else (ORDINARY, ORDINARY)
        traits.append((len(passage.text), len(own_terms) + BASE_LENGTH, *shares, filler, passage.part > 0, bool(lexer)))
    size = sum(_PASSAGE_BYTES + (0 if p.text is p.piece.text else sys.getsizeof(p.text)) for p in passages)
    return Analysis(
        role,
        passages,
        np.array(traits, TRAITS),
        Rows.of(terms),
        Rows.of(defined),
        Rows.of(used),
        Rows.of(mentioned),
        size,
    )


def pieces_of(document: Document, passage: Passage) -> list[Piece]:
    starts = document.starts
    return document.pieces[bisect_right(starts, passage.line) - 1 : bisect_right(starts, passage.end_line)]


def last_name(piece: Piece) -> str:
    return piece.symbol.rpartition(".")[2]
