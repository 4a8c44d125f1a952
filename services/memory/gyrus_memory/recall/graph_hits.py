"""The notes that paths through the graph lead to."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from gyrus_memory.graph.entities import entity_id
from gyrus_memory.graph.walking import DECAY, MAX_HOPS, GraphPath
from gyrus_memory.recall.index import Index, Mask, Rows
from gyrus_memory.terms import content_terms

MAX_HOLDERS = 10  # an entity that more notes name is too common to make any of them relevant


def reached(paths: Sequence[GraphPath], index: Index, visible: Mask) -> dict[int, GraphPath]:
    """By row, with the best path to each: the notes that state a path's last step, and those that name its end."""
    found: dict[int, GraphPath] = {}
    for path in paths:
        if visible[row := index.row_of(path.steps[-1].note)]:
            found.setdefault(row, path)
    named: set[str] = set()  # a lighter path to the same name would add nothing
    for path in paths:
        if len(path.steps) == MAX_HOPS or path.name in named:
            continue
        named.add(path.name)
        terms = content_terms(entity_id(path.name))
        rows: Rows = reduce(
            np.intersect1d, [index.holders(term, visible)[0] for term in terms] or [np.empty(0, np.intp)]
        )
        for row in rows if len(rows) <= MAX_HOLDERS else ():
            found.setdefault(int(row), path._replace(weight=path.weight * DECAY / len(rows) ** 0.5))
    return found
