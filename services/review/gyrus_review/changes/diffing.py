"""Compares numbered lines. A patience diff, because difflib takes quadratic time on hostile text."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

CONTEXT = 3
MAX_DEPTH = 8  # each level reads the lines once; what is still unmatched then is shown as replaced

Numbered = Sequence[tuple[int, str]]


class Line(NamedTuple):
    sign: Literal["-", "+", " "]
    old: int  # its number in the old file, or 0
    new: int
    text: str


Hunk = tuple[Line, ...]


def hunks_of(old: Numbered, new: Numbered) -> tuple[Hunk, ...]:
    before, after = [text for _, text in old], [text for _, text in new]
    lines: list[Line] = []
    i = j = 0
    runs = (run for run in _runs(before, after, 0, 0, MAX_DEPTH) if run[2])
    for same_i, same_j, size in (*runs, (len(old), len(new), 0)):
        lines += [Line("-", number, 0, text) for number, text in old[i:same_i]]
        lines += [Line("+", 0, number, text) for number, text in new[j:same_j]]
        near = range(size) if size <= 2 * CONTEXT else (*range(CONTEXT), *range(size - CONTEXT, size))
        lines += [Line(" ", old[same_i + k][0], *new[same_j + k]) for k in near]
        i, j = same_i + size, same_j + size
    return tuple(filter(None, map(_trimmed, _unbroken(lines))))


def unified(hunks: Iterable[Hunk]) -> str:
    parts = []
    for hunk in hunks:
        olds, news = [line.old for line in hunk if line.old], [line.new for line in hunk if line.new]
        parts.append(f"@@ -{min(olds, default=0)},{len(olds)} +{min(news, default=0)},{len(news)} @@\n")
        parts += [f"{line.sign}{line.text}\n" for line in hunk]
    return "".join(parts)


def _runs(old: list[str], new: list[str], i: int, j: int, depth: int) -> Iterator[tuple[int, int, int]]:
    """Stretches of equal lines, in order, as (start in old, start in new, length). `i` and `j` offset the starts."""
    shortest = min(len(old), len(new))
    start = next((k for k in range(shortest) if old[k] != new[k]), shortest)
    end = next((k for k in range(shortest - start) if old[-1 - k] != new[-1 - k]), shortest - start)
    yield i, j, start
    one, other = old[start : len(old) - end], new[start : len(new) - end]
    if depth and one and other and (anchors := _anchors(one, other)):
        a = b = 0
        for next_a, next_b, size in (*anchors, (len(one), len(other), 0)):
            if a < next_a and b < next_b:
                yield from _runs(one[a:next_a], other[b:next_b], i + start + a, j + start + b, depth - 1)
            yield i + start + next_a, j + start + next_b, size
            a, b = next_a + size, next_b + size
    yield i + len(old) - end, j + len(new) - end, end


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int, int]]:
    """The longest series of lines that each side has once, and in the same order. Neighbours are joined."""
    in_old, in_new = Counter(old), Counter(new)
    places = {text: j for j, text in enumerate(new) if in_new[text] == 1}
    pairs = [(i, places[text]) for i, text in enumerate(old) if in_old[text] == 1 and text in places]
    ends: list[int] = []  # for each length, the lowest place in `new` at which a series of that length ends
    lengths = []
    for _, j in pairs:
        lengths.append(length := bisect_left(ends, j))
        ends[length : length + 1] = [j]
    runs: list[tuple[int, int, int]] = []
    wanted = len(ends) - 1
    for (i, j), length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
            size = runs.pop()[2] if runs and runs[-1][:2] == (i + 1, j + 1) else 0
            runs.append((i, j, size + 1))
    return runs[::-1]


def _unbroken(lines: list[Line]) -> Iterator[list[Line]]:
    """Splits where the numbers jump: over lines that are the same, or over a symbol's members."""
    hunk: list[Line] = []
    old = new = 0
    for line in lines:
        if (old and line.old > old + 1) or (new and line.new > new + 1):
            yield hunk
            hunk, old, new = [], 0, 0
        hunk.append(line)
        old, new = line.old or old, line.new or new
    yield hunk


def _trimmed(lines: list[Line]) -> Hunk:
    changed = [index for index, line in enumerate(lines) if line.sign != " "]
    return tuple(lines[max(0, changed[0] - CONTEXT) : changed[-1] + CONTEXT + 1]) if changed else ()
