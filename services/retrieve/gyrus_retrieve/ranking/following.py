"""Follows the code: from the likeliest functions to those that they call, also through pointers and interfaces."""

import heapq
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from gyrus_retrieve.caches import Key, WorkerCache
from gyrus_retrieve.graph import Graph
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.leads import FUNCTION_KINDS
from gyrus_retrieve.ranking.candidates import Candidate, Place, score_of
from gyrus_retrieve.ranking.links import MAX_NAMESAKES
from gyrus_shared.search.terms import hashed


class WalkPlan(NamedTuple):
    steps: int  # passages whose calls are resolved, at about 3 ms each unless they are cached
    hops: int
    lent: float  # of a caller's worth, shared among what it calls


USUAL = WalkPlan(steps=3, hops=1, lent=0.15)
WALK = WalkPlan(steps=24, hops=4, lent=0.7)
SEEDS_AMONG = 20  # the best candidates
CALLED, DISPATCHED = 1.3, 2.0  # times a callee's own worth. Spelling has found most of the first kind already
FEW_USERS = 8  # passages. A helper that more of them name is unlikely to do this function's work
CALLEE_PASSAGES = 4  # of a longer callee, only the start is lent to
WHOLE_FUNCTIONS, WHOLE_CHARS = 3, 3000
REST = 0.3  # of the worth of such a function's best passage

_ASKS_FOR_PATH = re.compile(
    r"(?i)\b(?:(?:walk|take|step|talk) (?:me |us )?through|step by step|end.to.end|from start to (?:finish|end)"
    r"|(?:call|code|execution) (?:path|chain|flow)|trace (?:the|how|what|a)|life ?cycle)\b"
)


class _Callee(NamedTuple):
    passages: range  # of the corpus
    place: int  # of its head, among its file's pieces
    share: float  # of what the caller lends
    is_dispatched: bool
    how: str


_callees = WorkerCache[list[_Callee]]("callees", 100_000, lambda callees: 1 + len(callees))


def followed(corpus: Corpus, snapshot: Key, ranked: Sequence[Candidate], question: str) -> list[Candidate]:
    """Best first, as `ranked` is. `snapshot` is the corpus's key in the cache."""
    plan, walk = WALK if _ASKS_FOR_PATH.search(question) else USUAL, _Walk(corpus, snapshot, ranked)
    seeds = [each for each in ranked[:SEEDS_AMONG] if each.passage.piece.kind in FUNCTION_KINDS]
    waiting = [(-each.worth, order, 0, each) for order, each in enumerate(seeds)]
    heapq.heapify(waiting)
    seen, order = set[Place](), len(seeds)
    while waiting and len(seen) < plan.steps:
        _, _, hops, caller = heapq.heappop(waiting)
        if caller.place in seen:
            continue
        seen.add(caller.place)
        for callee in walk.lend(caller, plan.lent):
            if hops + 1 < plan.hops:
                heapq.heappush(waiting, (-callee.worth, order := order + 1, hops + 1, callee))
    return walk.ranking()


def completed(corpus: Corpus, ranked: Sequence[Candidate]) -> list[Candidate]:
    """The best few functions come whole, unless they are long: deciding lines often share no word with a question."""
    walk, done = _Walk(corpus, (), ranked), set[str]()
    for best in ranked[:SEEDS_AMONG]:
        piece = best.passage.piece
        if piece.kind in FUNCTION_KINDS and not best.exact and best.def_key not in done and len(done) < WHOLE_FUNCTIONS:
            done.add(best.def_key)
            for number in _passages_of(corpus, best) if len(piece.text) <= WHOLE_CHARS else ():
                walk.raise_to(walk.candidate(number, f"the rest of {piece.symbol}"), REST * best.worth)
    return walk.ranking()


class _Walk:
    def __init__(self, corpus: Corpus, snapshot: Key, ranked: Sequence[Candidate]) -> None:
        self._corpus, self._snapshot = corpus, snapshot
        self._exact = [each for each in ranked if each.exact]
        self._ranked = {each.place: each for each in ranked if not each.exact}
        self._lifted = set[int]()

    @cached_property
    def _graph(self) -> Graph:
        return Graph(self._corpus)

    def ranking(self) -> list[Candidate]:
        return [*self._exact, *sorted(self._ranked.values(), key=lambda each: -each.score)]

    def candidate(self, number: int, how: str) -> Candidate:
        """`how` is for one that was not ranked."""
        document, passage = self._corpus.passage(number)
        return self._ranked.get((passage.path, passage.line)) or Candidate(document, passage, 0, how)

    def raise_to(self, candidate: Candidate, worth: float) -> Candidate:
        score = max(candidate.score, score_of(worth))
        raised = self._ranked[candidate.place] = candidate._replace(score=score)
        return raised

    def lend(self, caller: Candidate, lent: float) -> Iterator[Candidate]:
        """Lifts what it calls, and gives those. None is lifted above its caller."""
        key = (*self._snapshot, *caller.passage[:3])
        for callee in _callees.get_or_make(key, lambda: self._resolve(caller)):
            for part, number in enumerate(callee.passages):
                own = self.candidate(number, callee.how)
                lift = 1 if number in self._lifted else DISPATCHED if callee.is_dispatched else CALLED
                loan = lent * caller.worth * callee.share if part < CALLEE_PASSAGES else 0
                self._lifted.add(number)
                if loan > own.worth or (own.score and not own.how.startswith("matches")):
                    own = own._replace(passage=own.passage._replace(piece=own.document.pieces[callee.place]))
                    own = own._replace(how=callee.how)
                if loan or own.score:
                    yield self.raise_to(own, min(caller.worth, max(loan, lift * own.worth)))

    def _resolve(self, caller: Candidate) -> list[_Callee]:
        corpus, passage, found = self._corpus, caller.passage, dict[tuple[str, int], _Callee]()
        for edge in self._graph.calls(passage.path, passage.line, passage.end_line):
            is_dispatched = edge.how == "dispatch"
            targets = [each for each in edge.targets if each.kind in FUNCTION_KINDS and each != edge.site]
            targets = [each for each in targets if edge.site.source.is_test or not each.source.is_test]
            if not (edge.is_resolved or is_dispatched) or len(targets) > MAX_NAMESAKES:
                continue
            name = edge.site.symbol or passage.path
            how = (
                f"may be called by {name}, through an interface or a pointer" if is_dispatched else f"called by {name}"
            )
            for target in targets:
                file = corpus.file(target.path)
                assert file is not None
                first, places = (
                    corpus.span(file).start,
                    corpus.document(file).passages_over(target.line, target.end_line),
                )
                users = 0 if is_dispatched else len(corpus.find("used", [hashed(target.name)]).texts)
                share = FEW_USERS / max(FEW_USERS, users) / len(targets)
                numbers = range(first + places.start, first + places.stop)
                found.setdefault((target.path, target.place), _Callee(numbers, target.place, share, is_dispatched, how))
        total = max(1.0, sum(callee.share for callee in found.values()))
        return [callee._replace(share=callee.share / total) for callee in found.values()]


def _passages_of(corpus: Corpus, candidate: Candidate) -> Iterator[int]:
    """Of its piece."""
    file = corpus.file(candidate.passage.path)
    assert file is not None
    document = corpus.document(file)
    if candidate.passage.piece is document.pieces[place := document.place_of(candidate.passage.line)]:
        for each in document.passages_over(document.starts[place], document.starts[place + 1] - 1):
            yield corpus.span(file).start + each
