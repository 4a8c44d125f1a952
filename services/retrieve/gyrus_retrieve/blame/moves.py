"""Finds lines that a diff calls new in other places: moved, copied or reformatted."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from gyrus_retrieve.blame.texts import Hashes, Text
from gyrus_shared.source.diffs import Block

MAX_PLACES = 50  # tried for one line
MAX_STEPS = 500_000  # lines compared in one search, which only a text that repeats itself reaches
NEARBY_LINES = 10  # how far from its expected place a reformatted line is looked for

_FREE = re.compile(b"\0+")


class Haystack:
    """Some texts, in which stretches of the given lines are looked for."""

    def __init__(self, texts: Sequence[Text], wanted: Hashes) -> None:
        border = np.zeros(1, np.int64) - 1  # no line has this hash
        self._lines = np.concatenate([part for text in texts for part in (border, text.hashes)] + [border])
        self._starts = np.cumsum([1, *(len(text) + 1 for text in texts)])
        self._places: dict[int, list[int]] = defaultdict(list)
        ordered = np.sort(wanted)
        places = np.flatnonzero(ordered.take(ordered.searchsorted(self._lines), mode="clip") == self._lines)
        for place, line in zip(places.tolist(), self._lines[places].tolist(), strict=True):
            self._places[line].append(place)

    def stretches(self, lines: list[int], weights: Sequence[int], least: int) -> Iterator[tuple[int, Block]]:
        """The heaviest stretch of `lines` that a text has, then the heaviest of the rest, down to a weight of `least`.

        Each comes with the number of its text. `weights` has the running total before each line, and after the last.
        """
        waiting = [(weights[a] - weights[b], -shift, a, b) for a, b, shift in self._longest(lines, weights)]
        heapq.heapify(waiting)  # the heaviest first, and of equals the last in the texts
        taken = bytearray(len(lines))
        while waiting and -waiting[0][0] >= least:
            _, back, first, last = heapq.heappop(waiting)
            if taken.find(1, first, last) < 0:
                taken[first:last] = b"\1" * (last - first)
                text = int(self._starts.searchsorted(first - back, "right")) - 1
                yield text, Block(first - back - self._starts.item(text), first, last - first)
                continue
            for a, b in [free.span() for free in _FREE.finditer(taken, first, last)]:
                heapq.heappush(waiting, (weights[a] - weights[b], back, a, b))

    def _longest(self, lines: list[int], weights: Sequence[int]) -> Iterator[tuple[int, int, int]]:
        """Each stretch that cannot be made longer: its first line, the one after its last, and how far away it lies."""
        ends: dict[int, int] = {}
        held, steps = self._lines.item, 0
        for seed, line in enumerate(lines):
            for place in self._places.get(line, ())[-MAX_PLACES:] if weights[seed + 1] > weights[seed] else ():
                if ends.get(shift := place - seed, 0) > seed:
                    continue
                first, last = seed, seed + 1
                while first and held(first - 1 + shift) == lines[first - 1]:
                    first -= 1
                while last < len(lines) and held(last + shift) == lines[last]:
                    last += 1
                ends[shift] = last
                yield first, last, shift
                if (steps := steps + last - first) > MAX_STEPS:
                    return


def reformatted(old: Text, new: Text, kept: Sequence[Block]) -> list[Block]:
    """For each changed line, the line most like it among those that it replaced."""
    blocks: list[Block] = []
    for above, below in pairwise(kept):
        olds, news = range(above.old + above.size, below.old), range(above.new + above.size, below.new)
        pairs = {place: _letter_pairs(old.lines[place]) for place in olds} if news else {}
        for step, place in enumerate(news if olds else ()):
            expected, own = olds[(2 * step + 1) * len(olds) // (2 * len(news))], _letter_pairs(new.lines[place])
            nearby = range(max(olds.start, expected - NEARBY_LINES), min(olds.stop, expected + NEARBY_LINES + 1))
            shared, _, best = max((len(own & pairs[each]), -abs(each - expected), each) for each in nearby)
            if not shared:
                continue
            if blocks and (last := blocks[-1])[:2] == (best - last.size, place - last.size):
                blocks[-1] = last._replace(size=last.size + 1)
            else:
                blocks.append(Block(best, place, 1))
    return blocks


def _letter_pairs(line: bytes) -> set[tuple[int, int]]:
    return set(pairwise(b" %b " % b" ".join(line.lower().split()))) - {(32, 32)}
