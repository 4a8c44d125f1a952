"""Which stored changes are versions of one and the same symbol.

A def_key is an address, and different symbols can hold it in turn. A *tenure* at an address ends when its holder is
renamed, moved or renumbered away, or when another symbol moves in after a deletion. Deletion alone does not end it, so
a symbol that comes back is the same symbol. Tenures are counted along ancestry, so branches agree about them, and a
lineage is the set of tenures that renames and moves connect.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.history.ancestry import Ancestry, Commits
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind

MAX_LINKS = 200  # renames and moves followed from one key, in a row


Tenure = tuple[str, int]  # a def_key, and how many tenures at it had ended before

COLUMNS = ", ".join(("commit", *SymbolChange._fields))
# LATERAL with OFFSET keeps each key an index look-up.
_TOUCHING = f"""
    SELECT change.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT {COLUMNS} FROM symbol_changes WHERE repo_id = %s AND def_key = wanted COLLATE "C"
        UNION ALL
        SELECT {COLUMNS} FROM symbol_changes WHERE repo_id = %s AND old_key = wanted COLLATE "C" OFFSET 0
    ) change
"""


class SymbolEvent(NamedTuple):
    commit: int  # its number in the ancestry
    change: SymbolChange

    @property
    def is_version(self) -> bool:
        return self.change.change != SymbolChangeKind.RENUMBERED


class Lineages:
    """Everything that happened at some addresses, and at those that they are linked to."""

    def __init__(self, ancestry: Ancestry, events: Collection[SymbolEvent]) -> None:
        self._ancestry = ancestry
        self._at: dict[str, list[SymbolEvent]] = defaultdict(list)
        for event in sorted(events, key=lambda event: (event.commit, event.change.def_key, event.change.change)):
            for key in filter(None, (event.change.def_key, event.change.old_key)):
                self._at[key].append(event)
        self._grouped: dict[str, dict[Tenure, list[SymbolEvent]]] = {}
        self._ends: dict[str, list[tuple[int, int]]] = {}

    def path_of(self, key: str) -> str | None:
        """None for an address at which nothing is recorded."""
        if not (events := self._at.get(key)):
            return None
        change = events[0].change
        return change.path if change.def_key == key else change.old_path

    def holder(self, key: str, view: Commits) -> Tenure:
        """The last symbol that held the address within `view`; if none did, the last in any commit."""
        by_tenure = self._by_tenure(key)
        in_view = [tenure for tenure, events in by_tenure.items() if any(view[event.commit] for event in events)]
        return max(in_view or by_tenure, default=(key, 0))

    def tenure_at(self, key: str, commit: int, *, before: bool = False) -> Tenure:
        ended = (n for end, n in self._ends_at(key) if not (before and end == commit) and self._reaches(commit, end))
        return key, max(ended, default=0)

    def held_at(self, tenures: Collection[Tenure], commit: int) -> list[str]:
        """The addresses at which one of these tenures is the current one."""
        return sorted(key for key, number in tenures if (key, number) == self.tenure_at(key, commit))

    def lineage(self, start: Tenure) -> tuple[set[Tenure], list[SymbolEvent]]:
        """The tenures of the symbol that had `start`, and its events, newest first."""
        tenures, waiting = {start}, [start]
        while waiting:
            key, number = tenure = waiting.pop()
            by_tenure = self._by_tenure(key)
            links = (event for event in by_tenure.get(tenure, ()) if event.change.old_key)
            linked = {other for event in links for other in self._tenures(event)}
            for earlier, later in ((number - 1, number), (number, number + 1)):
                if earlier >= 0 and _never_began(key, by_tenure.get((key, later), [])):
                    linked |= {(key, earlier), (key, later)}  # a merge kept the symbol that a branch had moved
            waiting += linked - tenures
            tenures |= linked
        events = {event for tenure in tenures for event in self._by_tenure(tenure[0]).get(tenure, ())}
        return tenures, sorted(events, key=lambda event: (event.commit, event.change.def_key), reverse=True)

    def other_holders(self, key: str, tenures: Collection[Tenure], view: Commits) -> list[SymbolEvent]:
        """The events by which unrelated symbols left the address."""
        left = (event for event in self._at.get(key, ()) if event.change.old_key == key and view[event.commit])
        return [event for event in left if self.tenure_at(key, event.commit, before=True) not in tenures]

    def _by_tenure(self, key: str) -> dict[Tenure, list[SymbolEvent]]:
        if key not in self._grouped:
            events = self._at.get(key, [])
            self._grouped[key] = grouped = {} if self._ends_at(key) else {(key, 0): events}
            for event in () if grouped else events:
                for tenure in (tenure for tenure in self._tenures(event) if tenure[0] == key):
                    grouped.setdefault(tenure, []).append(event)
        return self._grouped[key]

    def _tenures(self, event: SymbolEvent) -> Iterator[Tenure]:
        commit, change = event
        yield self.tenure_at(change.def_key, commit, before=change.change == SymbolChangeKind.DELETED)
        if change.old_key:
            yield self.tenure_at(change.old_key, commit, before=True)

    def _ends_at(self, key: str) -> list[tuple[int, int]]:
        """The commits that end a tenure at the address, each with the number of the tenure that follows."""
        if key not in self._ends:
            events, ends = self._at.get(key, []), list[tuple[int, int]]()
            deletions = [commit for commit, change in events if change.change == SymbolChangeKind.DELETED]
            for commit, change in events:
                replaces = change.old_key and any(self._reaches(commit, deletion) for deletion in deletions)
                if change.old_key == key or replaces:
                    earlier = (n for end, n in ends if end != commit and self._reaches(commit, end))
                    ends.append((commit, max(earlier, default=0) + 1))
            self._ends[key] = ends
        return self._ends[key]

    def _reaches(self, descendant: int, ancestor: int) -> bool:
        return descendant >= ancestor and self._ancestry.reaches(descendant, ancestor)


def _never_began(key: str, events: list[SymbolEvent]) -> bool:
    beginnings = (c.def_key == key and (c.old_key or c.change == SymbolChangeKind.ADDED) for _, c in events)
    return bool(events) and not any(beginnings)


def lineages_of(db: Connection, ancestry: Ancestry, keys: Collection[str]) -> Lineages:
    events: set[SymbolEvent] = set()
    asked, wanted, repo_id = set[str](), set(keys), ancestry.repo.id
    for _ in range(MAX_LINKS):
        if not wanted:
            break
        rows = fetch_binary(db, _TOUCHING, (list(wanted), repo_id, repo_id))
        found = [SymbolEvent(ancestry.numbers[commit], SymbolChange(*change)) for commit, *change in rows]
        events.update(found)
        asked |= wanted
        wanted = {key for _, change in found if change.old_key for key in (change.def_key, change.old_key)} - asked
    return Lineages(ancestry, events)


_stories = WorkerCache[list[SymbolEvent]]("story", 100_000, lambda story: len(story) + 1)


def stories_of(db: Connection, ancestry: Ancestry, commit: str, keys: Collection[str]) -> dict[str, list[SymbolEvent]]:
    """For each key, the events of the symbol that last held it as of `commit`, on every branch and newest first."""
    stories = {key: story for key in keys if (story := _stories.get(ancestry.key_for(commit, key))) is not None}
    missing = [key for key in keys if key not in stories]
    lineages, past = lineages_of(db, ancestry, missing), ancestry.up_to(commit)
    for key in missing:
        story = lineages.lineage(lineages.holder(key, past))[1]
        stories[key] = _stories.put(ancestry.key_for(commit, key), story)
    return {key: stories[key] for key in keys}
