"""Fits the commits that were found, with their messages and diffs, into a budget."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.diffs import bare_diff, clipped
from gyrus_retrieve.history.edits import edits_of
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.retrieve import RelatedCommit
from gyrus_shared.search.terms import terms_of

SUBJECT_CHARS = 72  # a commit is listed only if this much of its message fits
MESSAGE_CHARS, DIFF_CHARS = 2000, 3000
MIN_DIFF_CHARS = 120
READ_LINES = 60  # changed lines, in search of where a clipped diff should start


class FoundCommit(NamedTuple):
    commit: str
    change: SymbolChange | None
    by_message: bool


def describe_commits(
    db: Connection, repo: Repo, found: Sequence[FoundCommit], rarities: dict[int, float], max_chars: int
) -> list[RelatedCommit]:
    """Every commit gets its subject first. What is left goes to the rest of the messages and to diffs, best first."""
    authored = authorship(db, repo, [commit for commit, _, _ in found])
    told, room = [], max_chars
    for one in found:
        entry = RelatedCommit(**vars(authored[one.commit]), repo=repo.name, how=_how(one))
        entry.message = _shortened(entry.message, SUBJECT_CHARS)
        if one.change:
            entry.file, entry.symbol = one.change.path, one.change.symbol
        if size_of(entry) > room:
            break
        told.append(entry)
        room -= size_of(entry)

    changes = [one.change for one in found[: len(told)] if one.change] if room >= MIN_DIFF_CHARS else []
    edits = dict(zip(changes, edits_of(db, repo, changes), strict=True))
    for place, (entry, one) in enumerate(zip(told, found, strict=False)):
        share = min(room, 2 * room // (len(told) - place + 1))
        before = size_of(entry)
        entry.message = _shortened(
            authored[one.commit].message, min(MESSAGE_CHARS, len(entry.message) + share * 2 // 3)
        )
        if one.change in edits and (left := share - (size_of(entry) - before)) >= MIN_DIFF_CHARS:
            diff = bare_diff(edits[one.change].before, edits[one.change].after)
            entry.diff = _excerpt(diff, rarities, min(DIFF_CHARS, left)) or None
        room -= size_of(entry) - before
    return told


def size_of(entry: RelatedCommit) -> int:
    return sum(len(value or "") for value in vars(entry).values())


def _how(found: FoundCommit) -> str:
    reasons = ["its message matches"] if found.by_message or not found.change else []
    if change := found.change:
        reasons.append(f"{change.change} {change.symbol or change.path}")
    return "; ".join(reasons)


def _shortened(message: str, max_chars: int) -> str:
    return message if len(message) <= max_chars else f"{message[: max_chars - 1].rstrip()}…"


def _excerpt(diff: str, rarities: dict[int, float], max_chars: int) -> str:
    """A diff that does not fit starts at the changed line that says most about the question."""
    if len(diff) <= max_chars:
        return diff
    lines = re.findall(r".*\n", diff)
    changed = [index for index, line in enumerate(lines) if line[0] in "+-"][:READ_LINES]
    best = max(changed, key=lambda i: sum(rarities.get(term, 0) for term in sorted(set(terms_of(lines[i])))), default=0)
    start = best
    while start and lines[start][0] != "@" and sum(map(len, lines[start - 1 : best])) < max_chars // 4:
        start -= 1
    return clipped(("" if lines[start][0] == "@" else "…\n") + "".join(lines[start:]), max_chars)
