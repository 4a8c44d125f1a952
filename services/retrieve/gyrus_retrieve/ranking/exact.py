"""What a question points at outright: a name or a path, the frames of a stack trace, a message that it quotes."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.leads import last_line_of
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.quotes import Quotable
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.ranking.traces import frames_in, place_of
from gyrus_retrieve.ranking.weights import ROLE_PRIORS
from gyrus_retrieve.signatures import signature_lines
from gyrus_shared.index.passages import Passage
from gyrus_shared.search.bm25 import Scores, best_first
from gyrus_shared.search.segment import ROLES
from gyrus_shared.search.terms import terms_of

MAX_MATCHES = 10
WHOLE_SYMBOL_CHARS = 4000  # of a longer one, only the statements that are pointed at are an exact match
SEARCHED_PASSAGES = 60  # the best by words, in which a quotation is looked for
SEARCHED_CHARS = 6000  # of each
PRIOR_BASE = 1.1  # tempers the role's log-odds, so that tests cannot push the source out of those
FIRST_SCORE, SCORE_STEP = 1.0, 0.005  # above any score of a ranking

_NAME = re.compile(r"[\w$@~./\\-]+(?:(?:::|#|->)~?[\w$]+)*[?!]?")
_TEMPERED_PRIORS = np.array([PRIOR_BASE ** ROLE_PRIORS[role] for role in ROLES], np.float32)
_DEFINITIONS_LAST = ("prototype", "key", "section", "test")


class _Match(NamedTuple):
    file: int
    line: int
    how: str


def exact_matches(survey: Survey, question: str, max_chars: int) -> list[Candidate]:
    """None for a report: its fix mostly lies elsewhere, so what it points at is only one clue among others."""
    if survey.report:
        return []
    corpus = survey.corpus
    matches = chain(_named(survey, question), _traced(corpus, question), _quoted(survey, question))
    found: dict[tuple[str, int], Candidate] = {}
    for file, line, how in islice(matches, 4 * MAX_MATCHES):
        if len(found) < MAX_MATCHES and (passage := _around(corpus, file, line, max_chars)):
            score = FIRST_SCORE - SCORE_STEP * len(found)
            found.setdefault((passage.path, passage.line), Candidate(corpus.document(file), passage, score, how, True))
    return list(found.values())


def _named(survey: Survey, question: str) -> Iterator[_Match]:
    """A question that is only a name: the file of that name, else its definitions, else the code that spells it."""
    corpus, name = survey.corpus, question.strip().strip("`'\"").removesuffix("()")
    if not _NAME.fullmatch(name):
        yield from _files(corpus, name)  # a path may hold anything, such as brackets or spaces
        return
    yield from _files(corpus, name) or _definitions(corpus, name) or _spellings(survey, name)


def _definitions(corpus: Corpus, name: str) -> list[_Match]:
    *qualifiers, last = re.split(r"\.|::|#|->", name)
    ranked = []
    for file, index in corpus.definitions(last):
        document = corpus.document(file)
        piece = document.pieces[index]
        # A qualifier may be a class, a module or a package.
        owners = {*piece.symbol.split(".")[:-1], *re.split(r"[/.]", document.path)}
        strangers = sum(qualifier not in owners for qualifier in qualifiers)
        order = strangers, piece.kind in _DEFINITIONS_LAST, -_prior(corpus, file), piece.symbol != name
        ranked.append((order, _Match(file, document.starts[index], f"defines {name}")))
    return [match for _, match in sorted(ranked)]


def _files(corpus: Corpus, name: str) -> list[_Match]:
    if name.isidentifier() and corpus.definitions(name):
        return []
    matches = []
    for file in corpus.files_ending(name):
        span = corpus.span(file)
        _, first = corpus.passage(span.start + int(corpus.traits["filler"][span.start : span.stop].argmin()))
        matches.append(_Match(file, first.line, f"the file {name}"))
    return matches


def _spellings(survey: Survey, name: str) -> list[_Match]:
    """Members, options, variables of the environment: names that are no symbols. A plain word is left to ranking."""
    if name.isalpha() and name[1:] == name[1:].lower():
        return []
    spelling = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    corpus, matches = survey.corpus, []
    for index in _best_by_words(survey):
        _, passage = corpus.passage(index)
        if found := spelling.search(passage.text):
            line = passage.line + passage.text.count("\n", 0, found.start())
            matches.append(_Match(corpus.file_of.item(index), line, f"mentions {name}"))
    return sorted(matches, key=lambda match: -_prior(corpus, match.file))[:3]


def _traced(corpus: Corpus, question: str) -> Iterator[_Match]:
    for depth, frame in enumerate(dict.fromkeys(frames_in(question)), 1):
        if place := place_of(corpus, frame):
            yield _Match(*place, f"frame {depth} of the stack trace")


def _quoted(survey: Survey, question: str) -> Iterator[_Match]:
    corpus, quotable, ranked = survey.corpus, Quotable.of(question), []
    for index in _best_by_words(survey):
        if words := quotable.quoted_words(corpus.passage_text(index)[:SEARCHED_CHARS]):
            file = corpus.file_of.item(index)
            ranked.append((-_prior(corpus, file), -words, index, file))
    if ranked:
        # Tests and documents quote a message in full, arguments included; the source is what prints it.
        best = min(ranked)
        for _, _, index, file in sorted(entry for entry in ranked if entry[:2] == best[:2])[:3]:
            yield _Match(file, _line_most_like(corpus.passage(index)[1], question), "holds the message")


def _best_by_words(survey: Survey) -> list[int]:
    corpus = survey.corpus
    scores: Scores = survey.words * _TEMPERED_PRIORS.take(corpus.files["role"]).take(corpus.file_of)
    return [index for index in best_first(scores, SEARCHED_PASSAGES).tolist() if scores[index] > 0]


def _prior(corpus: Corpus, file: int) -> float:
    return ROLE_PRIORS[corpus.role(file)]


def _line_most_like(passage: Passage, question: str) -> int:
    wanted = set(terms_of(question))
    shared = [len(wanted.intersection(terms_of(line))) for line in passage.text[:SEARCHED_CHARS].split("\n")[:-1]]
    return passage.line + (shared.index(max(shared)) if shared else 0)


def _around(corpus: Corpus, file: int, line: int, max_chars: int) -> Passage | None:
    """The symbol that holds a line if it is short enough, or else the line's passage."""
    document = corpus.document(file)
    index = bisect_right(document.starts, line) - 1
    piece = document.pieces[index]
    for stop in (document.place_of(last_line_of(document, index)) + 1, index + 1):
        text = "".join(member.text for member in document.pieces[index:stop])
        if piece.symbol and len(text) <= min(WHOLE_SYMBOL_CHARS, max_chars):
            return Passage(document.path, document.starts[index], document.starts[stop] - 1, text, piece, 0)
    if line == document.starts[index] and (signature := signature_lines(document, index)):
        line = signature.start  # rather than the start of a long comment
    places = document.passages_over(line, line)
    return document.passage(places.start)._replace(piece=piece) if places else None
