"""The notes that trails through the graph lead to."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from gyrus_memory.graph.entities import entity_id
from gyrus_memory.graph.walking import DECAY, MAX_HOPS, Trail
from gyrus_memory.recall.index import Index, Mask, Rows
from gyrus_memory.wording import telling_terms

MAX_HOLDERS = 10  # an entity that more notes name is too common to make any of them relevant


def reached(trails: Sequence[Trail], index: Index, visible: Mask) -> dict[int, Trail]:
    """By row, with the best trail to each: the notes that state a trail's last step, and those that name its end."""
    found: dict[int, Trail] = {}
    for trail in trails:
        if visible[row := index.row_of(trail.path[-1].note)]:
            found.setdefault(row, trail)
    named: set[str] = set()  # a lighter trail to the same name would add nothing
    for trail in trails:
        if len(trail.path) == MAX_HOPS or trail.name in named:
            continue
        named.add(trail.name)
        terms = telling_terms(entity_id(trail.name))
        rows: Rows = reduce(
            np.intersect1d, [index.holders(term, visible)[0] for term in terms] or [np.empty(0, np.intp)]
        )
        for row in rows if len(rows) <= MAX_HOLDERS else ():
            found.setdefault(int(row), trail._replace(weight=trail.weight * DECAY / len(rows) ** 0.5))
    return found
