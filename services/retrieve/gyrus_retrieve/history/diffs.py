"""What a change did to a symbol's own text, as a unified diff with the file's line numbers."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.masking import MARKER
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece

MAX_DIFF_CHARS = 20_000
MAX_LINE_CHARS = 500
MAX_COMPARED_LINES = 3000  # matching is quadratic at worst; a longer stretch is shown as replaced
CONTEXT = 3


class Line(NamedTuple):
    sign: str
    old: int  # its number in the old file, or 0
    new: int
    text: str


Placed = list[tuple[int, Piece]]  # each with its first line
Numbered = list[tuple[int, str]]


_diffs = WorkerCache[str]("diff", 8 * 2**20, lambda diff: len(diff) + MAX_LINE_CHARS)


def diffs_of(db: Connection, repo: Repo, changes: Sequence[SymbolChange]) -> list[str]:
    keys = {change: key_for(repo, change.def_key, change.old_key, change.blob, change.old_blob) for change in changes}
    found = {
        change: diff for change, key in keys.items() if (diff := _diffs.get(key) if change.edited else "") is not None
    }
    missing = [change for change in keys if change not in found]
    blobs = {("", blob) for change in missing for blob in (change.blob, change.old_blob) if blob}
    documents = {document.blob: document for document in load_documents(db, repo.id, blobs)} if blobs else {}
    for change in missing:
        old_path, old_symbol = change.old_path or change.path, change.old_symbol if change.old_key else change.symbol
        old = _own(documents.get(change.old_blob or ""), old_path, old_symbol, change.old_key or change.def_key)
        new = _own(documents.get(change.blob or ""), change.path, change.symbol, change.def_key)
        hunks = "".join(_hunks(list(_compare(_numbered(old), _numbered(new)))))
        found[change] = diff = clipped(_beyond_text(old, new, is_same=not hunks) + hunks, MAX_DIFF_CHARS)
        _diffs.put(keys[change], diff)
    return [found[change] for change in changes]


def bare_diff(before: str, after: str) -> str:
    """For texts whose place in their file is not known: a hunk opens with `@@` alone."""
    old, new = (list(enumerate(text.split("\n")[:-1], 1)) for text in (before, after))
    return "".join("@@\n" if line[0] == "@" else line for line in _hunks(list(_compare(old, new))))


def clipped(diff: str, max_chars: int) -> str:
    """Whole lines within the limit, and a last line that says how many are missing."""
    if len(diff) <= max_chars:
        return diff
    kept = diff[: diff.rfind("\n", 0, max(0, max_chars - 25)) + 1]
    return f"{kept}… {diff.count(chr(10), len(kept)):,} more lines\n" if kept else ""


def _own(document: Document | None, path: str, symbol: str | None, key: str) -> Placed:
    """Without its members, which have histories of their own."""
    placed = zip(document.starts, document.pieces, strict=False) if document else ()
    return [(at, p) for at, p in placed if p.symbol == symbol and not p.text.isspace() and p.def_key(path) == key]


def _numbered(pieces: Placed) -> Numbered:
    return [line for start, piece in pieces for line in enumerate(piece.text.split("\n")[:-1], start)]


def _beyond_text(old: Placed, new: Placed, *, is_same: bool) -> str:
    """What can change while a symbol's stored lines stay as they were."""
    if old and new and new[0][1].head and (before := old[0][1].condition) != (after := new[0][1].condition):
        return f"@@ condition @@\n-{before or '(none)'}\n+{after or '(none)'}\n"
    return "@@ a masked secret changed @@\n" if is_same and any(MARKER in piece.text for _, piece in new) else ""


def _compare(old: Numbered, new: Numbered) -> Iterator[Line]:
    before, after = [text for _, text in old], [text for _, text in new]
    shortest = min(len(old), len(new))
    start = next((i for i in range(shortest) if before[i] != after[i]), shortest)
    end = next((i for i in range(shortest - start) if before[-1 - i] != after[-1 - i]), shortest - start)
    one, other = before[start : len(old) - end], after[start : len(new) - end]
    blocks = [(0, 0, start)]
    if max(len(one), len(other)) <= MAX_COMPARED_LINES:
        blocks += [
            (start + i, start + j, n) for i, j, n in SequenceMatcher(None, one, other).get_matching_blocks() if n
        ]
    i = j = 0
    for same_i, same_j, size in (*blocks, (len(old) - end, len(new) - end, end)):
        yield from (Line("-", number, 0, text) for number, text in old[i:same_i])
        yield from (Line("+", 0, number, text) for number, text in new[j:same_j])
        yield from (Line(" ", old[same_i + k][0], *new[same_j + k]) for k in range(size))
        i, j = same_i + size, same_j + size


def _hunks(lines: list[Line]) -> Iterator[str]:
    changed = (index for index, line in enumerate(lines) if line.sign != " ")
    shown = sorted({near for index in changed for near in range(max(0, index - CONTEXT), index + CONTEXT + 1)})
    hunks: list[list[Line]] = []
    old = new = 0  # the last numbers in the hunk being filled
    for line in (lines[index] for index in shown if index < len(lines)):
        if not hunks or (old and line.old > old + 1) or (new and line.new > new + 1):
            hunks.append([])
            old = new = 0
        hunks[-1].append(line)
        old, new = line.old or old, line.new or new
    for hunk in (hunk for hunk in hunks if any(line.sign != " " for line in hunk)):
        olds, news = [line.old for line in hunk if line.old], [line.new for line in hunk if line.new]
        yield f"@@ -{min(olds, default=0)},{len(olds)} +{min(news, default=0)},{len(news)} @@\n"
        for sign, _, _, text in hunk:
            yield f"{sign}{text[:MAX_LINE_CHARS]}{'…' * (len(text) > MAX_LINE_CHARS)}\n"
