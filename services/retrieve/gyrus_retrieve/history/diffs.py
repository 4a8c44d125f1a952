"""What a change did to a symbol's own text, as a unified diff with the file's line numbers."""

import re
from collections.abc import Sequence

from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.repos import Repo
from gyrus_shared.masking import MARKER
from gyrus_shared.source.diffs import Numbered, hunks_of, unified
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece

MAX_DIFF_CHARS = 20_000
MAX_LINE_CHARS = 500

_BEYOND_LINE_LIMIT = re.compile(rf"(?m)^(..{{{MAX_LINE_CHARS}}}).+")  # the first character is the sign

Placed = list[tuple[int, Piece]]  # each with its first line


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
        hunks = _unified(_numbered(old), _numbered(new))
        found[change] = diff = clipped(_beyond_text(old, new, is_same=not hunks) + hunks, MAX_DIFF_CHARS)
        _diffs.put(keys[change], diff)
    return [found[change] for change in changes]


def bare_diff(before: str, after: str) -> str:
    """For texts whose place in their file is not known: a hunk opens with `@@` alone."""
    old, new = (list(enumerate(text.split("\n")[:-1], 1)) for text in (before, after))
    return re.sub(r"(?m)^@@ .*", "@@", _unified(old, new))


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


def _unified(old: Numbered, new: Numbered) -> str:
    return _BEYOND_LINE_LIMIT.sub(r"\1…", unified(hunks_of(old, new)))
