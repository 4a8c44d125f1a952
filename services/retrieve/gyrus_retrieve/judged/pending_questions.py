"""What is worth asking next. Each method gives its questions lazily, most important first."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.judged import wording
from gyrus_retrieve.judged.copies import may_be_copy
from gyrus_retrieve.judged.findings import NEUTRAL, YES, Findings, JudgedCandidate
from gyrus_retrieve.judged.links import MAX_PASSAGES, JudgedLinks, LinkOption
from gyrus_retrieve.judged.rounds import Ask, RoundKind
from gyrus_retrieve.ranking.candidates import TOP_SCORE, Candidate, Place

LONGEST_PASSAGE = 6000  # characters; a longer one is a minified line or a table of data, and is left to its local score
INHERITED = 0.4  # the part of its parent's score that a linked passage starts from
PICKED = 0.8  # of a parent's priority goes by the judge's choice. The rest is spread, so that no way is ruled out
CONTENDERS = 200  # accepted passages; a copy further down crowds nothing out


class PendingQuestions:
    def __init__(
        self,
        corpus: Corpus,
        links: JudgedLinks,
        findings: Findings,
        exact: Sequence[Candidate],
        shortlist: Sequence[Candidate],
    ) -> None:
        self._corpus, self._links, self._findings, self._exact, self._shortlist = (
            corpus,
            links,
            findings,
            exact,
            shortlist,
        )
        self._local_scores = {candidate.place: candidate.score for candidate in shortlist}
        self._asked: set[tuple[RoundKind, Place]] = set()
        self._checked: set[str] = set()  # files
        self._last_hop: set[Place] = set()
        self._spent: set[Place] = set()  # parents that lead nowhere new
        self._ways: dict[Place, list[LinkOption]] = {}

    def note(self, asks: Sequence[Ask]) -> None:
        """These were sent, and are not to be asked again."""
        self._asked.update((kind, candidate.place) for kind, candidate, _ in asks)
        self._last_hop = {ask.candidate.place for ask in asks if ask.kind is RoundKind.LINKED}

    def shortlist(self) -> Iterator[Ask]:
        return (
            Ask(RoundKind.SHORTLIST, each, wording.helps(each.passage))
            for each in self._shortlist
            if _is_readable(each)
        )

    def parents(self, count: int) -> list[JudgedCandidate]:
        """Exact matches, then what the judge likes best, of which up to half is kept for the last hop's finds.

        Before it has spoken they are the local ranking's best, so that the wide round can bring the first choices.
        """
        if not self._findings.readings:
            liked = [JudgedCandidate(candidate, NEUTRAL) for candidate in self._shortlist[:count]]
        else:
            liked = [each for each in self._findings.accepted() if not self._findings.is_copy(each.candidate)]
            linked = [each for each in liked if each.candidate.place in self._last_hop]
            liked = [*linked[: count // 2], *liked]
        parents: dict[Place, JudgedCandidate] = {}
        for reading in [*(JudgedCandidate(candidate, 1) for candidate in self._exact[: -(-count // 2)]), *liked]:
            parents.setdefault(reading.candidate.place, reading)
        return [reading for place, reading in parents.items() if place not in self._spent][:count]

    def choices(self, parents: Iterable[JudgedCandidate]) -> Iterator[Ask]:
        for parent, _ in parents:
            if (RoundKind.NEXT, parent.place) not in self._asked and _is_readable(parent):
                options = dict.fromkeys(way.option for way in self._ways_from(parent))
                if len(options) > 1:
                    yield Ask(RoundKind.NEXT, parent, wording.where_next(parent.passage, options))

    def linked(self, parents: Sequence[JudgedCandidate], has_time: Callable[[], bool]) -> Iterator[Ask]:
        """The passages that the parents lead to, each to be read whole. A way's later passages count for less."""
        ways = [(-share * chance, parent, way) for parent, chance in parents for share, way in self._shares(parent)]
        queue = [(priority, index, 1) for index, (priority, _, _) in enumerate(ways)]
        heapq.heapify(queue)
        offered: set[Place] = set()

        def is_new(found: Candidate) -> bool:
            return found.place not in offered and _is_readable(found) and self._is_open(found)

        walks: dict[int, Iterator[Candidate]] = {}
        while queue and has_time():
            _, index, taken = heapq.heappop(queue)
            priority, parent, way = ways[index]
            if index not in walks:
                walks[index] = islice(filter(is_new, way.walk()), MAX_PASSAGES)
            if found := next(walks[index], None):
                offered.add(found.place)
                heapq.heappush(queue, (priority / (taken + 1), index, taken + 1))
                score = max(self._local_scores.get(found.place, 0), INHERITED * min(TOP_SCORE, parent.score))
                chained = found._replace(score=score, how=f"{found.how} ← {parent.how}")
                yield from self._copy_check(found)  # there may be no later round for it
                yield Ask(RoundKind.LINKED, chained, wording.helps(found.passage, found.how))
        self._spent.update(parent.place for parent, _ in parents)  # reached only if there was room for all

    def copies(self) -> Iterator[Ask]:
        """Once a file, for those that have a chance of being evidence and give some reason for doubt."""
        for candidate, _ in self._findings.accepted()[:CONTENDERS]:
            yield from self._copy_check(candidate)

    def _copy_check(self, candidate: Candidate) -> Iterator[Ask]:
        if candidate.passage.path not in self._checked and may_be_copy(self._corpus, candidate):
            if not self._checked:
                yield Ask(RoundKind.ABOUT_COPIES, candidate, wording.ABOUT_COPIES)
            yield Ask(RoundKind.COPY, candidate, wording.is_copy(candidate.document))
            self._checked.add(candidate.passage.path)  # reached only if there was room for it

    def _is_open(self, candidate: Candidate) -> bool:
        """Not yet read or, once, left in doubt: the link may be what the judge was missing."""
        place = candidate.place
        if (RoundKind.LINKED, place) in self._asked or self._findings.is_copy(candidate):
            return False
        reading = self._findings.readings.get(place)
        return NEUTRAL < reading.chance < YES if reading else (RoundKind.SHORTLIST, place) not in self._asked

    def _shares(self, parent: Candidate) -> list[tuple[float, LinkOption]]:
        ways, picks = self._ways_from(parent), self._findings.picks.get(parent.place)
        if not picks:
            return [(1 / len(ways), way) for way in ways]
        return [(PICKED * picks.get(way.option, 0) + (1 - PICKED) / len(ways), way) for way in ways]

    def _ways_from(self, parent: Candidate) -> list[LinkOption]:
        if (place := parent.place) not in self._ways:
            self._ways[place] = self._links.ways_from(parent.passage)
        return self._ways[place]


def _is_readable(candidate: Candidate) -> bool:
    return len(candidate.passage.text) <= LONGEST_PASSAGE
