"""Hands lines back from each version of a file to the one before it, until only the commit that wrote them has them.

The rules are those of `git blame -w -M -C`, except that a line's answer does not depend on which lines were asked for.
"""

import re
import time
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.blame.matching import kept_blocks
from gyrus_retrieve.blame.moves import Haystack, reformatted
from gyrus_retrieve.blame.texts import Text
from gyrus_retrieve.blame.versions import UNCOMMITTED, FileAtCommit, Versions
from gyrus_retrieve.context import Context
from gyrus_shared.source.diffs import Block

# The letters and digits that a stretch needs to count as the same code elsewhere in its file, and in another.
MOVED_WEIGHT, COPIED_WEIGHT = 20, 40
MAX_SECONDS = 20
MAX_BYTES_READ = 256 * 2**20

_NOT_A_LETTER = re.compile(r"[\W_]+")


class LineRun(NamedTuple):
    """Lines that have stayed together so far, counted from 0."""

    line: int  # in the file that was asked about
    place: int  # in the version that has them now
    size: int


class Traced(NamedTuple):
    lines: range
    version: FileAtCommit
    is_final: bool  # false where they could not be followed further, and may be older


class Tracer:
    def __init__(self, context: Context, wanted: range, ignored: Collection[int]) -> None:
        self._ancestry, self._versions = context.ancestry, Versions(context)
        self._wanted, self._ignored = wanted, ignored
        self._waiting: dict[FileAtCommit, list[LineRun]] = defaultdict(list)
        self._weights: list[int] = []
        self._deadline = time.monotonic() + MAX_SECONDS
        self.gave_up = False

    def trace(self, start: FileAtCommit, lines: Sequence[str]) -> list[Traced]:
        """In order of line."""
        self._weights = list(accumulate((len(_NOT_A_LETTER.sub("", line)) for line in lines), initial=0))
        self._hand_to(start, [LineRun(0, 0, len(lines))])
        traced = []
        while self._waiting:
            version = max(self._waiting)  # children before parents, so that each version is compared once
            runs, is_final = self._hand_back(version, self._waiting.pop(version))
            traced += [Traced(self._wanted_of(run), version, is_final) for run in runs]
        return sorted(traced, key=lambda each: each.lines.start)

    def _hand_back(self, version: FileAtCommit, runs: list[LineRun]) -> tuple[list[LineRun], bool]:
        """Gives the runs that stay with the version, and whether it is known to have written them."""
        self.gave_up = time.monotonic() > self._deadline or self._versions.texts.bytes_read > MAX_BYTES_READ
        is_committed = version.commit != UNCOMMITTED
        is_cut = is_committed and (self._ancestry.cut[version.commit] or self._ancestry.pending[version.commit])
        if self.gave_up or (is_committed and self._ancestry.first_parents[version.commit] is None):
            return runs, not (self.gave_up or is_cut)
        parents = self._versions.parents(version)
        if same := next((parent for parent in parents if parent.blob == version.blob), None):
            self._hand_to(same, runs)
            return [], True
        text = self._versions.text(version)
        assert text is not None  # lines are handed only to a version that was read
        readable = [(parent, old) for parent in parents if (old := self._versions.text(parent)) is not None]
        diffs = []
        for parent, old in readable:
            diffs.append(kept_blocks(old, text) if runs else [])
            runs = self._hand_over(runs, diffs[-1], parent)
        if version.commit in self._ignored:
            for (parent, old), kept in zip(readable, diffs, strict=True):
                runs = self._hand_over(runs, reformatted(old, text, kept), parent)
        for source in readable:
            runs = self._hand_to_sources(runs, text, [source], MOVED_WEIGHT)
        if any(self._weight(run) >= COPIED_WEIGHT for run in runs):
            runs = self._hand_to_sources(runs, text, self._other_files(version, parents), COPIED_WEIGHT)
        return runs, not is_cut and len(readable) == len(parents)

    def _other_files(self, version: FileAtCommit, parents: list[FileAtCommit]) -> list[tuple[FileAtCommit, Text]]:
        others = [other for other in self._versions.changed_with(version) if other not in parents]
        self._versions.texts.load(other.blob for other in others)
        return [(other, text) for other in others if (text := self._versions.text(other))]

    def _hand_to_sources(
        self, runs: list[LineRun], text: Text, sources: Sequence[tuple[FileAtCommit, Text]], least: int
    ) -> list[LineRun]:
        """Hands on the stretches that are found anywhere in the sources, and gives the rest."""
        heavy = [run for run in runs if self._weight(run) >= least]
        if not heavy or not sources:
            return runs
        left = [run for run in runs if self._weight(run) < least]
        hashes = [text.hashes[run.place : run.place + run.size] for run in heavy]
        haystack = Haystack([source for _, source in sources], np.concatenate(hashes))
        for run, lines in zip(heavy, hashes, strict=True):
            rest, weights = [run], self._weights[run.line : run.line + run.size + 1]
            found = defaultdict(list)
            for source, block in haystack.stretches(lines.tolist(), weights, least):
                found[source].append(block._replace(new=run.place + block.new))
            for source, blocks in found.items():
                rest = self._hand_over(rest, sorted(blocks, key=lambda block: block.new), sources[source][0])
            left += rest
        return left

    def _hand_over(self, runs: list[LineRun], blocks: Sequence[Block], to: FileAtCommit) -> list[LineRun]:
        """Hands on the parts of the runs that lie in the blocks, and gives the rest."""
        ends = [block.new + block.size for block in blocks]
        handed, left = [], []
        for line, place, size in runs:
            stop, shift = place + size, line - place
            for number in range(bisect_right(ends, place), len(blocks)):
                old, new, _ = blocks[number]
                if new >= stop:
                    break
                first, last = max(place, new), min(stop, ends[number])
                if place < first:
                    left.append(LineRun(place + shift, place, first - place))
                handed.append(LineRun(first + shift, first - new + old, last - first))
                place = last
            if place < stop:
                left.append(LineRun(place + shift, place, stop - place))
        self._hand_to(to, handed)
        return [run for run in left if self._wanted_of(run)]

    def _hand_to(self, version: FileAtCommit, runs: list[LineRun]) -> None:
        start, stop = self._wanted.start, self._wanted.stop
        if wanted := [run for run in runs if run.size and start - run.size < run.line < stop]:
            self._waiting[self._versions.as_written(version)] += wanted

    def _wanted_of(self, run: LineRun) -> range:
        return range(max(run.line, self._wanted.start), min(run.line + run.size, self._wanted.stop))

    def _weight(self, run: LineRun) -> int:
        return self._weights[run.line + run.size] - self._weights[run.line]
