"""A symbol's text before and after a change. Only the pieces that differ are read, so lines have no numbers."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.terms import Terms, terms_of
from gyrus_shared.source.pieces import DIGEST_BYTES

MAX_PIECES = 100  # that differ in one version of a file; more is a sweep, or a large file coming or going
READ_CHARS = 3000  # of the changed lines
ENTRY_BYTES = 700  # that a cached edit takes beyond its text

_LAYOUTS = """
    SELECT wanted, found.* FROM unnest(%b::text[]) wanted, LATERAL (
        SELECT layout FROM blobs WHERE repo_id = %s AND key = wanted COLLATE "C" AND layout IS NOT NULL LIMIT 1
    ) found
"""
# The digests travel end to end, as the driver is slow to build an array of thousands.
_TEXTS = f"""
    SELECT found.* FROM generate_series(1, %s::integer, {DIGEST_BYTES}) start, LATERAL (
        SELECT digest, symbol, text FROM pieces
        WHERE repo_id = %s AND digest = substring(%b::bytea FROM start FOR {DIGEST_BYTES}) LIMIT 1
    ) found WHERE symbol = ANY(%s)
"""


class SymbolEdit(NamedTuple):
    before: str
    after: str
    terms: Terms  # of the symbol's name, and of the lines that came or went


_edits = WorkerCache[SymbolEdit](
    "edit", 48 * 2**20, lambda edit: len(edit.before) + len(edit.after) + 4 * len(edit.terms) + ENTRY_BYTES
)


def edits_of(db: Connection, repo: Repo, changes: Sequence[SymbolChange]) -> list[SymbolEdit]:
    keys = {change: key_for(repo, change.def_key, change.blob, change.old_blob) for change in changes}
    found = {change: edit for change, key in keys.items() if (edit := _edits.get(key))}
    missing = [change for change in keys if change not in found]
    for change, edit in zip(missing, _read(db, repo, missing) if missing else [], strict=True):
        found[change] = _edits.put(keys[change], edit)
    return [found[change] for change in changes]


def _read(db: Connection, repo: Repo, changes: Sequence[SymbolChange]) -> list[SymbolEdit]:
    blobs = {blob for change in changes for blob in (change.blob, change.old_blob) if blob}
    rows = fetch_binary(db, _LAYOUTS, (list(blobs), repo.id))
    layouts: dict[str | None, list[bytes]] = {
        b: np.frombuffer(layout, f"V{DIGEST_BYTES}").tolist() for b, layout in rows
    }
    differing = {}
    for pair in {(change.old_blob, change.blob) for change in changes}:
        old, new = (layouts.get(blob, []) for blob in pair)
        same = set(old).intersection(new)
        differing[pair] = [[digest for digest in side if digest not in same][:MAX_PIECES] for side in (old, new)]

    digests = b"".join(sorted({digest for sides in differing.values() for side in sides for digest in side}))
    symbols = {name for change in changes for name in (change.symbol, change.old_symbol) if name is not None}
    texts: dict[str, dict[bytes, str]] = defaultdict(dict)
    for digest, symbol, text in fetch_binary(db, _TEXTS, (len(digests), repo.id, digests, list(symbols))):
        texts[symbol][digest] = text

    def text_of(symbol: str, side: list[bytes]) -> str:
        return "".join(filter(None, map(texts[symbol].get, side)))

    edits = []
    for change in changes:
        old, new = differing[change.old_blob, change.blob]
        edits.append(
            _edit(change.symbol, text_of(change.old_symbol or change.symbol, old), text_of(change.symbol, new))
        )
    return edits


def _edit(symbol: str, before: str, after: str) -> SymbolEdit:
    old, new = (dict.fromkeys(map(str.strip, text.split("\n"))) for text in (before, after))
    changed = "\n".join([symbol, *filterfalse(old.__contains__, new), *filterfalse(new.__contains__, old)])
    return SymbolEdit(before, after, terms_of(changed[:READ_CHARS]))
