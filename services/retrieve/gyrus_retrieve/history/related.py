"""The commits that bear on a question: found by their messages, and by what they did to the symbols that match."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.history.ancestry import Ancestry, Commits, ancestry_of
from gyrus_retrieve.history.commit_excerpts import FoundCommit, describe_commits
from gyrus_retrieve.history.edits import edits_of
from gyrus_retrieve.history.gone import gone_symbols
from gyrus_retrieve.history.history_index import HistoryIndex, history_index_of
from gyrus_retrieve.history.lineage import COLUMNS, SymbolEvent, stories_of
from gyrus_retrieve.history.postings import ShortTexts
from gyrus_retrieve.history.wording import asks_about_the_past, telling_terms
from gyrus_retrieve.index.vectors import QuestionVector
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.retrieve import RelatedCommit
from gyrus_shared.search.bm25 import Scores

MAX_COMMITS, MAX_UNASKED = 10, 3
SYMBOLS = 24  # whose lineage is followed
READ_CHANGES = 60  # of those symbols, whose lines are read
READ_COMMITS, CHANGES_PER_COMMIT = 20, 4  # and of the commits with the best messages

MESSAGE_B = 0.5  # below BM25's usual: a long message is long because it explains
HALF_WEIGHT_PLACE = 5  # the symbol at this place in its list counts half as much as the first
GONE_WEIGHT = 0.5  # beside a symbol that exists, which the whole ranking has vouched for
DILUTION = 0.25  # each of a symbol's 16 edits counts half as much as its only one would
FOCUSED_SYMBOLS = 60  # a commit that edits many more is about something other than any one of them
STRONG_SHARE = 0.3  # of a question's words by rarity, in a message, for a commit that nobody asked for
FAINT_SHARE = 0.15  # less, with no code that fits either, is a chance word of a question about something else

_LANDMARKS = (SymbolChangeKind.ADDED, SymbolChangeKind.DELETED)
_CHANGES = f"""
    SELECT change.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT {COLUMNS} FROM symbol_changes WHERE repo_id = %s AND commit = wanted COLLATE "C" AND edited
        ORDER BY kind IN ('prototype', 'file'), def_key, change LIMIT {CHANGES_PER_COMMIT}
    ) change
"""


@dataclass
class CommitCandidate:
    """Three signals from 0 to 1, which count alike."""

    message: float = 0
    symbols: float = 0  # how well the symbols that it changed match, and how much of their story it is
    lines: float = 0
    changes: dict[SymbolChange, float] = field(default_factory=dict)  # with how much each bears on the question

    @property
    def score(self) -> float:
        return round(self.message + self.symbols + self.lines, 5)


class CommitSearch(NamedTuple):
    db: Connection
    ancestry: Ancestry
    history_index: HistoryIndex
    commit: str
    view: Commits
    rarities: dict[int, float]  # of the question's terms, among messages


def related_commits(
    db: Connection,
    repo: Repo,
    commit: str,
    from_commit: str | None,
    question: str,
    symbols: Sequence[tuple[str, float]],
    max_chars: int,
    question_vector: QuestionVector | None = None,
) -> list[RelatedCommit]:
    """Of `from_commit..commit`, both full hashes. `symbols` are the ranking's best def_keys, with their scores."""
    ancestry = ancestry_of(db, repo)
    history_index, terms = history_index_of(db, ancestry), telling_terms(question)
    rarities = history_index.messages.rarities(terms)
    search = CommitSearch(db, ancestry, history_index, commit, ancestry.up_to(commit, from_commit), rarities)
    by_message = history_index.messages.bm25(rarities, MESSAGE_B) * search.view
    keys = [key for key, _ in sorted(symbols, key=lambda pair: -pair[1])[:SYMBOLS]]

    if (
        not keys
        and max(history_index.messages.best_share(terms), history_index.gone_names.best_share(terms)) < FAINT_SHARE
    ):
        return []
    if from_commit or asks_about_the_past(question):
        gone = gone_symbols(db, ancestry, history_index, ancestry.up_to(commit), terms, question_vector)
        shares = _shares(search, [(keys, 1), *((found, GONE_WEIGHT) for found in gone)])
        candidates, count = _candidates(search, _relative(by_message), shares), MAX_COMMITS
    else:
        candidates, count = _strong_candidates(search, by_message, keys), MAX_UNASKED
    best = sorted(candidates, key=lambda number: (candidates[number].score, number), reverse=True)[:count]
    return describe_commits(
        db, repo, [_found(ancestry.hashes[number], candidates[number]) for number in best], rarities, max_chars
    )


def _shares(search: CommitSearch, lists: Sequence[tuple[Sequence[str], float]]) -> dict[SymbolEvent, float]:
    """A symbol's weight goes to its versions: all of it to where it came or went, less to each of many edits."""
    weights: dict[str, float] = defaultdict(float)
    for keys, weight in lists:
        for place, key in enumerate(keys):
            weights[key] = _either(weights[key], weight / (1 + place / HALF_WEIGHT_PLACE))
    shares: dict[SymbolEvent, float] = {}
    for key, story in stories_of(search.db, search.ancestry, search.commit, list(weights)).items():
        events = [event for event in story if event.change.edited and search.view[event.commit]]
        for event in events:
            part = 1 if event.change.change in _LANDMARKS else len(events) ** -DILUTION
            shares[event] = max(shares.get(event, 0), weights[key] * part * _focus(search, event.commit))
    return shares


def _candidates(
    search: CommitSearch, by_message: Scores, shares: dict[SymbolEvent, float]
) -> dict[int, CommitCandidate]:
    best_messages = [n for n in np.argsort(-by_message, kind="stable")[:READ_COMMITS].tolist() if by_message[n] > 0]
    candidates = {number: CommitCandidate(float(by_message[number])) for number in best_messages}
    candidates |= _by_symbols(by_message, shares)

    likeliest = sorted(shares, key=lambda event: -shares[event] * (0.2 + candidates[event.commit].message))
    events = list(dict.fromkeys([*likeliest[:READ_CHANGES], *_changes_of(search, best_messages)]))
    edits = edits_of(search.db, search.ancestry.repo, [event.change for event in events])
    by_lines = _relative(ShortTexts.of([edit.terms for edit in edits]).bm25(search.rarities))
    for (number, change), score in zip(events, by_lines.tolist(), strict=True):
        candidate = candidates[number]
        candidate.lines = max(candidate.lines, score * _focus(search, number))
        candidate.changes[change] = candidate.changes.get(change, 0) + score
    return candidates


def _strong_candidates(search: CommitSearch, by_message: Scores, keys: Sequence[str]) -> dict[int, CommitCandidate]:
    """Those whose message says much of what the question does, and that changed one of the very best symbols."""
    is_strong = by_message > STRONG_SHARE * sum(search.rarities.values())
    shares = _shares(search, [(keys[:HALF_WEIGHT_PLACE], 1)]) if is_strong.any() else {}
    return _by_symbols(_relative(by_message), {event: s for event, s in shares.items() if is_strong[event.commit]})


def _by_symbols(by_message: Scores, shares: dict[SymbolEvent, float]) -> dict[int, CommitCandidate]:
    candidates = {number: CommitCandidate(float(by_message[number])) for number, _ in shares}
    for (number, change), share in shares.items():
        candidates[number].symbols = _either(candidates[number].symbols, share)
        candidates[number].changes[change] = share
    return candidates


def _changes_of(search: CommitSearch, numbers: Sequence[int]) -> Iterator[SymbolEvent]:
    ancestry = search.ancestry
    rows = fetch_binary(search.db, _CHANGES, ([ancestry.hashes[number] for number in numbers], ancestry.repo.id))
    return (SymbolEvent(ancestry.numbers[commit], SymbolChange(*change)) for commit, *change in rows)


def _focus(search: CommitSearch, number: int) -> float:
    return 1 / math.sqrt(1 + int(search.history_index.sizes[number]) / FOCUSED_SYMBOLS)


def _either(one: float, other: float) -> float:
    return one + other - one * other


def _relative(scores: Scores) -> Scores:
    return scores / np.float32(max(float(scores.max(initial=0)), 1e-9))


def _found(commit: str, candidate: CommitCandidate) -> FoundCommit:
    change = max(candidate.changes, key=candidate.changes.__getitem__, default=None)
    return FoundCommit(commit, change, by_message=candidate.message >= 0.25)
