"""Woken specialists vote, each from its own notes, and then follow up what the others put on the blackboard."""

from collections.abc import Iterator, Sequence

import numpy as np

from gyrus_memory.recall.index import Index, Mask, Rows
from gyrus_memory.specialists.selection import Woken
from gyrus_shared.messages.associations import Finding
from gyrus_shared.search.bm25 import Scores

VOTES = 3  # of each specialist
FOLLOWS_FROM = 0.4  # the cosine between another's finding and a note that bears on it


def blackboard(woken: Sequence[Woken], index: Index, visible: Mask, merit: Scores) -> list[Finding]:
    """A specialist that the query woke knows that it is on topic, so it may offer notes that share no word with it."""
    ranked = {specialist.id: _best_first(specialist, index, visible, merit) for specialist in woken}
    votes = [
        Finding(specialist=each.id, name=each.name, note=index.ids[row], vote=round(each.confidence / place, 3))
        for each in woken
        for place, row in enumerate(ranked[each.id][:VOTES], 1)
    ]
    leads = [next(vote for vote in votes if vote.specialist == each.id) for each in woken if len(ranked[each.id])]
    return votes + [found for each in woken for found in _follow_up(each, ranked[each.id][VOTES:], leads, index)]


def _best_first(specialist: Woken, index: Index, visible: Mask, merit: Scores) -> Rows:
    rows = index.rows_of(specialist.note_ids)
    rows = rows[visible[rows]]
    return rows[np.argsort(-merit[rows], kind="stable")]


def _follow_up(specialist: Woken, unvoted: Rows, leads: Sequence[Finding], index: Index) -> Iterator[Finding]:
    """For each other specialist's first choice, the one of its remaining notes that is nearest to it."""
    for lead in leads:
        if lead.specialist != specialist.id and len(unvoted):
            cosines = np.vecdot(index.vectors[unvoted], index.vectors[index.row_of(lead.note)])
            if cosines.max() >= FOLLOWS_FROM:
                note, vote = index.ids[unvoted[cosines.argmax()]], round(lead.vote * float(cosines.max()), 3)
                yield Finding(
                    specialist=specialist.id, name=specialist.name, note=note, vote=vote, prompted_by=lead.name
                )
                unvoted = np.delete(unvoted, cosines.argmax())
