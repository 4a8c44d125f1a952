"""The files that were changed by earlier commits worded like a report. They often share no word with it themselves."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.history.ancestry import Commits, ancestry_of
from gyrus_retrieve.history.history_index import history_index_of
from gyrus_retrieve.history.postings import ShortTexts
from gyrus_retrieve.history.related import MESSAGE_B
from gyrus_retrieve.ranking.query import Query
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.bm25 import best_first, damping_of, rarities_in, scores_of

LIKE_COMMITS = 30
MAX_FILES = 30  # a commit that changes more says little about any of them

_PATHS = f"""
    SELECT ARRAY(
        SELECT path FROM file_changes WHERE repo_id = %s AND commit = wanted.hash COLLATE "C" AND own
        LIMIT {MAX_FILES + 1}
    ) FROM unnest(%s::text[]) WITH ORDINALITY wanted (hash, place) ORDER BY place
"""


def precedents_at(db: Connection, repo: Repo, commit: str, query: Query) -> dict[str, float]:
    if not query.report:
        return {}
    ancestry = ancestry_of(db, repo)
    history_index = history_index_of(db, ancestry)

    def paths_of(numbers: list[int]) -> list[list[str]]:
        return paths_changed_by(db, repo, [ancestry.hashes[number] for number in numbers])

    return precedents(history_index.messages, ancestry.up_to(commit) & (history_index.sizes > 0), query, paths_of)


def paths_changed_by(db: Connection, repo: Repo, commits: list[str]) -> list[list[str]]:
    """For each commit, up to one more than MAX_FILES."""
    return [paths for (paths,) in fetch_binary(db, _PATHS, (repo.id, commits))]


def precedents(
    messages: ShortTexts, view: Commits, query: Query, paths_of: Callable[[list[int]], Iterable[Sequence[str]]]
) -> dict[str, float]:
    """By path. The likest commit adds 1 to each of its files. Commits outside `view` count for nothing at all."""
    [numbers], (whole, title) = view.nonzero(), query.parts
    matches = messages.postings.find(whole.terms).renumbered(np.where(view, np.cumsum(view) - 1, -1))
    if not len(matches.terms):
        return {}
    rarities = rarities_in(matches, len(whole.terms), len(numbers))
    damping, likeness = damping_of(messages.lengths[numbers], b=MESSAGE_B), np.zeros(len(numbers), np.float32)
    for emphasis in (whole.emphasis, dict.fromkeys(title.subject, 1.0)):
        weights = np.array([emphasis.get(term, 0) for term in whole.terms], np.float32)
        scores = scores_of(matches, rarities * weights, damping)
        likeness += scores / max(scores.max(), 1e-9)
    likest = [place for place in best_first(likeness, LIKE_COMMITS).tolist() if likeness[place] > 0]
    found: dict[str, float] = defaultdict(float)
    for place, paths in zip(likest, paths_of(numbers[likest].tolist()), strict=True):
        for path in paths if len(paths) <= MAX_FILES else ():
            found[path] += float(likeness[place] / likeness[likest[0]]) ** 2
    return found
