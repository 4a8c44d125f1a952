"""The commits that bear on a question: found by their messages, and by what they did to the symbols that match."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.history.ancestry import Ancestry, Commits, ancestry_of
from gyrus_retrieve.history.changed_lines import changed_terms
from gyrus_retrieve.history.chronicle import Chronicle, chronicle_of
from gyrus_retrieve.history.gone import best_gone, closeness, gone_vectors
from gyrus_retrieve.history.lineage import COLUMNS, Event, lineages_of
from gyrus_retrieve.history.postings import Postings, Scores
from gyrus_retrieve.history.telling import Found, tell
from gyrus_retrieve.history.wording import asks_about_the_past, telling_terms
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedder import Vectors
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.history import RelatedCommit

MAX_COMMITS, MAX_UNASKED = 10, 3
SYMBOLS, GONE_SYMBOLS = 24, 8  # whose lineage is followed
READ_CHANGES = 120  # of those symbols, whose lines are read
READ_COMMITS, CHANGES_PER_COMMIT = 20, 4  # and of the commits with the best messages

# Each signal lies between 0 and 1, and a message counts once.
LINES_WEIGHT = 1.0
SYMBOL_WEIGHT = 1.0

_CHANGES = f"""
    SELECT change.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT {COLUMNS} FROM symbol_changes WHERE repo_id = %s AND commit = wanted COLLATE "C" AND edited
        ORDER BY kind IN ('prototype', 'file'), def_key, change LIMIT {CHANGES_PER_COMMIT}
    ) change
"""


@dataclass
class Candidate:
    message: float = 0
    symbol: float = 0  # how well the symbols that it changed match, and how much of their story it is
    lines: float = 0
    changes: dict[SymbolChange, float] = field(default_factory=dict)  # with how much each bears on the question

    @property
    def score(self) -> float:
        return self.message + SYMBOL_WEIGHT * self.symbol + LINES_WEIGHT * self.lines


class Search(NamedTuple):
    db: Connection
    ancestry: Ancestry
    chronicle: Chronicle
    commit: str
    view: Commits
    weights: dict[int, float]  # the question's terms, by their rarity in messages


def related_commits(
    db: Connection,
    repo: Repo,
    commit: str,
    from_commit: str | None,
    question: str,
    symbols: Sequence[tuple[str, float]],
    max_chars: int,
    question_vector: Vectors | None = None,
) -> list[RelatedCommit]:
    """Of `from_commit..commit`, both full hashes. `symbols` are the ranking's best def_keys, with their scores."""
    ancestry = ancestry_of(db, repo)
    chronicle = chronicle_of(db, ancestry)
    weights = {term: chronicle.messages.rarity(term) for term in telling_terms(question)}
    search = Search(db, ancestry, chronicle, commit, ancestry.up_to(commit, from_commit), weights)
    candidates = _candidates(search, symbols, question_vector)
    best = sorted(candidates, key=lambda number: (-round(candidates[number].score, 5), -number))[:MAX_COMMITS]
    if from_commit is None and not asks_about_the_past(question):
        best = [number for number in best if _is_strong(candidates[number])][:MAX_UNASKED]
    return tell(db, repo, [_found(ancestry.hashes[number], candidates[number]) for number in best], weights, max_chars)


def _candidates(
    search: Search, symbols: Sequence[tuple[str, float]], question_vector: Vectors | None
) -> dict[int, Candidate]:
    candidates: dict[int, Candidate] = defaultdict(Candidate)
    by_message = _relative(search.chronicle.messages.bm25(search.weights) * search.view)
    best_messages = [n for n in np.argsort(-by_message, kind="stable")[:READ_COMMITS].tolist() if by_message[n] > 0]

    shares = _shares_of_symbols(search, _followed(search, symbols, question_vector))
    for (number, change), share in shares.items():
        candidates[number].symbol = 1 - (1 - candidates[number].symbol) * (1 - share)
        candidates[number].changes[change] = share
    for number in (*best_messages, *candidates):
        candidates[number].message = float(by_message[number])

    likeliest = sorted(shares, key=lambda event: -shares[event] * (0.2 + by_message[event.commit]))[:READ_CHANGES]
    events = list(dict.fromkeys([*likeliest, *_changes_of(search, best_messages)]))
    terms = changed_terms(search.db, search.ancestry.repo, [event.change for event in events])
    by_lines = _relative(Postings.of([found.tolist() for found in terms]).bm25(search.weights))
    for (number, change), score in zip(events, by_lines.tolist(), strict=True):
        candidate = candidates[number]
        candidate.lines = max(candidate.lines, score * _focus(search, number))
        candidate.changes[change] = candidate.changes.get(change, 0) + score
    return candidates


def _followed(
    search: Search, symbols: Sequence[tuple[str, float]], question_vector: Vectors | None
) -> dict[str, float]:
    """The keys worth following, each weighted by its place in the list that found it."""
    chronicle, past = search.chronicle, search.ancestry.up_to(search.commit)
    by_name = chronicle.gone_names.bm25({term: chronicle.gone_names.rarity(term) for term in search.weights})
    lists = [(sorted(symbols, key=lambda pair: -pair[1]), SYMBOLS, 1.0)]
    lists.append((best_gone(chronicle, past, by_name, GONE_SYMBOLS), GONE_SYMBOLS, GONE_WEIGHT))
    if question_vector is not None and len((vectors := gone_vectors(search.db, search.ancestry, chronicle)).owners):
        by_meaning = closeness(chronicle, vectors, question_vector)
        lists.append((best_gone(chronicle, past, by_meaning, GONE_SYMBOLS), GONE_SYMBOLS, GONE_WEIGHT))
    followed: dict[str, float] = {}
    for found, count, weight in lists:
        for place, key in enumerate(list(dict.fromkeys(key for key, _ in found))[:count]):
            followed[key] = 1 - (1 - followed.get(key, 0)) * (1 - weight * HALF_PLACE / (HALF_PLACE + place))
    return followed


GONE_WEIGHT = 0.5
HALF_PLACE = 5


def _shares_of_symbols(search: Search, followed: dict[str, float]) -> dict[Event, float]:
    """A symbol's weight goes to its versions: most to where it came or went, and less the more versions it has."""
    lineages, past = lineages_of(search.db, search.ancestry, followed), search.ancestry.up_to(search.commit)
    shares: dict[Event, float] = {}
    for key, weight in followed.items():
        events = [
            e for e in lineages.lineage(lineages.holder(key, past))[1] if e.change.edited and search.view[e.commit]
        ]
        for event in events:
            is_landmark = event.change.change in (SymbolChangeKind.ADDED, SymbolChangeKind.DELETED)
            share = weight * _focus(search, event.commit) * (1 if is_landmark else len(events) ** -0.25)
            shares[event] = max(shares.get(event, 0), share)
    return shares


def _focus(search: Search, number: int) -> float:
    """A commit that edits a few symbols is about them. One that edits hundreds is about something else."""
    return 1 / math.sqrt(1 + int(search.chronicle.sizes[number]) / 20)


def _changes_of(search: Search, numbers: Sequence[int]) -> Iterator[Event]:
    ancestry = search.ancestry
    rows = fetch_binary(search.db, _CHANGES, ([ancestry.hashes[number] for number in numbers], ancestry.repo.id))
    return (Event(ancestry.numbers[commit], SymbolChange(*change)) for commit, *change in rows)


def _relative(scores: Scores) -> Scores:
    return scores / max(float(scores.max(initial=0)), 1e-9)


def _is_strong(candidate: Candidate) -> bool:
    return min(candidate.message, candidate.symbol, candidate.lines) >= 0.5


def _found(commit: str, candidate: Candidate) -> Found:
    change = max(candidate.changes, key=candidate.changes.__getitem__, default=None)
    return Found(commit, change, by_message=candidate.message >= 0.25)
