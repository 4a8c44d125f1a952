"""Marks the lines of each excerpt that hold the question's words."""

from collections.abc import Mapping, Sequence

from gyrus_shared.messages.retrieve import Excerpt
from gyrus_shared.search.terms import terms_of

MAX_EXCERPTS = 15  # the best. Marking all of a large reply would take as long as ranking it
MAX_LINES = 4
LEAST_SHARE = 0.6  # of the score of the excerpt's best line


def mark_matches(evidence: Sequence[Excerpt], rarities: Mapping[int, float]) -> None:
    """`rarities` is by the question's terms."""
    wanted = set(rarities)
    for excerpt in evidence[:MAX_EXCERPTS]:
        scores = {
            number: sum(map(rarities.__getitem__, found))
            for number, line in enumerate(excerpt.code.split("\n"), excerpt.line)
            if len(line) > 2 and (found := wanted.intersection(terms_of(line)))
        }
        best = sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_LINES]
        excerpt.matched_lines = sorted(number for number in best if scores[number] >= LEAST_SHARE * scores[best[0]])
