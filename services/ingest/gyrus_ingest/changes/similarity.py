"""Pairs removed texts with added texts, by the lines that they share."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

# A line found in more texts than this (a brace, a licence) suggests no pair. That keeps a huge commit linear.
COMMON_LINE = 16
CANDIDATES = 4

Lines = frozenset[str]


def lines_of(text: str) -> Lines:
    return frozenset(filter(None, map(str.strip, text.split("\n"))))


def similarity(one: Lines, other: Lines) -> float:
    """A share from 0 to 1, weighted by characters, so that a shared brace counts for little."""
    return 2 * _weight(one & other) / max(1, _weight(one) + _weight(other))


def best_pairs(
    gone: Sequence[Lines], come: Sequence[Lines], merit: Callable[[int, int, float], float]
) -> dict[int, int]:
    """Indexes into `gone` by index into `come`. `merit` gets both and their similarity; zero rules the pair out."""
    holders = defaultdict(list)
    for old, lines in enumerate(gone):
        for line in lines:
            holders[line].append(old)

    scored = []
    for new, lines in enumerate(come):
        shared: Counter[int] = Counter()
        for line in lines:
            if len(found := holders.get(line, ())) <= COMMON_LINE:
                for old in found:
                    shared[old] += len(line)
        for old in sorted(shared, key=lambda old: (-shared[old], old))[:CANDIDATES]:
            if score := merit(old, new, similarity(gone[old], lines)):
                scored.append((-score, new, old))

    pairs: dict[int, int] = {}
    taken = set()
    for _, new, old in sorted(scored):
        if new not in pairs and old not in taken:
            pairs[new] = old
            taken.add(old)
    return pairs


def _weight(lines: Lines) -> int:
    return sum(map(len, lines))
