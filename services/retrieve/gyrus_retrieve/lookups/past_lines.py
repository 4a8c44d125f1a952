"""The matching lines that history held and a commit no longer does.

Each distinct piece is searched once, however many versions hold it, and a line that outlived many versions is one hit.
A line stays the same line when its symbol is renamed or moved.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from psycopg.errors import QueryCanceled

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.ancestry import Commits
from gyrus_retrieve.history.renames import Address, Aliases
from gyrus_retrieve.lookups.patterns import Pattern, snippet
from gyrus_shared.database import driver, fetch_binary
from gyrus_shared.errors import BadInput
from gyrus_shared.index.commits import CommitState, manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.messages.lookups import Hit
from gyrus_shared.source.pieces import DIGEST_BYTES

SECONDS = 20
MAX_LINES = 200_000  # in all versions of all pieces
_BATCH = 2000

_LAYOUTS = "SELECT key, layout FROM blobs WHERE repo_id = %s AND layout IS NOT NULL"
_CHANGES = "SELECT commit, path, blob, old_path, CASE WHEN own THEN old_blob END FROM file_changes WHERE repo_id = %s"
_BASELINES = "SELECT hash FROM commits WHERE repo_id = %s AND hash = ANY(%s) AND state IN (%s, %s)"


Identity = tuple[Address, int, int]  # a line's symbol through renames, and the rest as in `PastMatch`


class PastMatch(NamedTuple):
    symbol: str
    text_hash: int
    repeats: int  # how many like it came before in its piece
    offset: int  # in lines, within its piece
    snippet: str


class PastLine(NamedTuple):
    commit: int
    path: str
    blob: str
    place: int
    line: PastMatch


class FileChange(NamedTuple):
    commit: int
    path: str
    blob: str | None
    old_path: str | None = None
    old_blob: str | None = None  # None too where a merge only repeats what its branch did


class PastLines:
    def __init__(self, context: Context, view: Commits, pattern: Pattern) -> None:
        self._context, self._pattern = context, pattern
        matching = _matching_pieces(context, pattern)
        self._lines = list(matching.values())
        self._holders = _holders(context, pattern, list(matching)) if matching else {}
        changes = _changes(context, view) if matching else ()
        held = (each for each in changes if each.blob in self._holders or each.old_blob in self._holders)
        self._changes = sorted(held, key=lambda each: (each.commit, each.path))
        self._aliases = Aliases(context, view)

    def find(self, is_wanted: Callable[[str], bool], current: Sequence[tuple[str, str]]) -> list[PastLine]:
        """Newest first, each at the first commit that had it. `current` has the paths and blobs that match now."""
        seen = {each for path, blob in current for each in self._identities(path, self._pieces(blob))}
        for path in (path for path, _ in current if self._context.is_uncommitted(path)):
            document = self._context.files.document(path)
            for piece in document.pieces if document else ():
                seen.update(self._identity(path, line) for line in _lines_in(piece.symbol, piece.text, self._pattern))
        met: dict[str, set[int]] = defaultdict(set)
        found = []
        for commit, path, blob, *_ in self._changes:
            if blob is None or blob not in self._holders or not is_wanted(path):
                continue
            for place, number in zip(*self._holders[blob].tolist(), strict=True):
                if number not in met[path]:
                    met[path].add(number)
                    fresh = [line for line in self._lines[number] if self._identity(path, line) not in seen]
                    seen.update(self._identity(path, line) for line in fresh)
                    found += [PastLine(commit, path, blob, place, line) for line in fresh]
            self._pattern.time_left()
        return sorted(found, key=lambda past: -past.commit)

    def hits(self, found: Sequence[PastLine]) -> Iterator[Hit]:
        context = self._context
        loaded = load_documents(context.db, context.repo.id, {("", past.blob) for past in found})
        documents = {document.blob: document for document in loaded}
        removals = self._removals({self._identity(past.path, past.line) for past in found} - self._under_overlay())
        for commit, path, blob, place, line in found:
            piece = documents[blob].pieces[place]
            yield Hit(
                **context.at(context.commit).place(path, piece),
                symbol=piece.symbol,
                hit_line=documents[blob].starts[place] + line.offset,
                snippet=line.snippet,
                commit=context.ancestry.hashes[commit],
                current=False,
                removed_by=removals.get(self._identity(path, line)),
            )

    def _under_overlay(self) -> set[Identity]:
        """The lines that the commit has in the files that were edited since. No commit has removed those."""
        context = self._context
        if not context.overlay:
            return set()
        committed, paths = context.at(context.commit).files, context.overlay.paths
        return {each for path in paths for each in self._identities(path, self._pieces(committed.blob(path)))}

    def _removals(self, wanted: set[Identity]) -> dict[Identity, str]:
        """For each line, the newest commit that took it out of a file and put it in no other."""
        found: dict[Identity, str] = {}
        for commit, changes in groupby(reversed(self._changes), key=lambda each: each.commit):
            if len(found) == len(wanted):
                break
            lost, gained = set[Identity](), set[Identity]()
            for _, path, blob, old_path, old_blob in changes:
                before, after = self._pieces(old_blob), self._pieces(blob)
                lost |= self._identities(old_path or path, before - after)
                gained |= self._identities(path, after - before)
            found = dict.fromkeys((lost - gained) & wanted, self._context.ancestry.hashes[commit]) | found
            self._pattern.time_left()
        return found

    def _pieces(self, blob: str | None) -> set[int]:
        return set(self._holders[blob][1].tolist()) if blob is not None and blob in self._holders else set()

    def _identities(self, path: str, pieces: set[int]) -> set[Identity]:
        return {self._identity(path, line) for number in pieces for line in self._lines[number]}

    def _identity(self, path: str, line: PastMatch) -> Identity:
        return self._aliases.of((path, line.symbol)), line.text_hash, line.repeats


def _matching_pieces(context: Context, pattern: Pattern) -> dict[bytes, list[PastMatch]]:
    column = 'lower(text COLLATE "C")' if pattern.ignore_case else "text"
    holds = " OR ".join(f"strpos({column}, %s) > 0" for _ in pattern.needles) or "true"
    query = f"SELECT digest, symbol, text FROM pieces WHERE repo_id = %s AND ({holds})"
    found: dict[bytes, list[PastMatch]] = {}
    total = 0
    for rows in _batches(context, pattern, query, *pattern.needles):
        for digest, symbol, text in rows:
            if lines := list(_lines_in(symbol, text, pattern)):
                found[digest] = lines
            if (total := total + len(lines)) > MAX_LINES:
                raise BadInput(f"The pattern matches over {MAX_LINES:,} lines in history. Make it more specific.")
    return found


def _lines_in(symbol: str, text: str, pattern: Pattern) -> Iterator[PastMatch]:
    earlier, offset, position = Counter[int](), 0, 0
    for match in pattern.lines(text):
        written = hash(text[match.start : match.end].strip())
        offset, position = offset + text.count("\n", position, match.start), match.start
        yield PastMatch(symbol, written, earlier[written], offset, snippet(text, match))
        earlier[written] += 1


def _holders(context: Context, pattern: Pattern, digests: list[bytes]) -> dict[str, Any]:
    """By blob, two rows: the places of its pieces that are among `digests`, and which of them each is."""

    def prefixes(layout: bytes) -> Any:
        return np.frombuffer(layout, np.uint64)[:: DIGEST_BYTES // 8]

    wanted = prefixes(b"".join(digests))
    order = np.argsort(wanted)
    wanted, found = wanted[order], {}
    for rows in _batches(context, pattern, _LAYOUTS):
        held = prefixes(b"".join(layout for _, layout in rows))
        nearest = wanted.searchsorted(held).clip(max=len(wanted) - 1)
        places = np.flatnonzero(wanted[nearest] == held)
        starts = np.cumsum([0, *(len(layout) // DIGEST_BYTES for _, layout in rows)])
        bounds = places.searchsorted(starts)
        for row in np.flatnonzero(np.diff(bounds)):
            own = places[bounds[row] : bounds[row + 1]]
            found[rows[row][0]] = np.array([own - starts[row], order[nearest[own]]], np.int32)
    return found


def _changes(context: Context, view: Commits) -> Iterator[FileChange]:
    """Where the indexed history begins, each file counts as added."""
    db, repo_id, ancestry = context.db, context.repo.id, context.ancestry
    for commit, *change in fetch_binary(db, _CHANGES, [repo_id]):
        if view[number := ancestry.numbers[commit]]:
            yield FileChange(number, *change)
    cuts = [ancestry.hashes[number] for number in (ancestry.cut & view).nonzero()[0]]
    for (commit,) in fetch_binary(db, _BASELINES, (repo_id, cuts, CommitState.DONE.value, CommitState.BASELINE.value)):
        yield from (FileChange(ancestry.numbers[commit], *file) for file in manifest_at(db, repo_id, commit).items())


def _batches(context: Context, pattern: Pattern, query: str, *parameters: object) -> Iterator[list[Any]]:
    connection, milliseconds = driver(context.db), int(pattern.time_left() * 1000) + 1
    connection.execute("SELECT set_config('statement_timeout', %s, true)", [str(milliseconds)])
    try:
        with connection.cursor("past_lines", binary=True) as cursor:
            cursor.execute(query.encode(), (context.repo.id, *parameters))
            while rows := cursor.fetchmany(_BATCH):
                pattern.time_left()
                yield rows
    except QueryCanceled:
        raise pattern.too_slow() from None
    connection.execute("SET LOCAL statement_timeout TO DEFAULT")
