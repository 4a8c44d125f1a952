"""The words of the lines that a change wrote or removed. Only the pieces that differ are read."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from gyrus_retrieve.cache import cache, key_for
from gyrus_retrieve.ranking.terms import terms_of
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.repos import Repo
from gyrus_shared.pieces import split_layout

MAX_PIECES = 150  # that differ in one file; more is a sweep, or a whole large file coming or going
READ_CHARS = 4000  # of one change's lines

_LAYOUTS = """
    SELECT wanted, found.* FROM unnest(%s::text[]) wanted, LATERAL (
        SELECT layout FROM blobs WHERE repo_id = %s AND key = wanted COLLATE "C" AND layout IS NOT NULL LIMIT 1
    ) found
"""
_TEXTS = """
    SELECT found.* FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT digest, symbol, text FROM pieces WHERE repo_id = %s AND digest = wanted LIMIT 1
    ) found WHERE symbol = ANY(%s)
"""


def changed_terms(db: Connection, repo: Repo, changes: Sequence[SymbolChange]) -> list[NDArray[np.int64]]:
    keys = {change: key_for(repo, "changed terms", change.def_key, change.blob, change.old_blob) for change in changes}
    found = {change: cache().get(key) for change, key in keys.items()}
    missing = [change for change, terms in found.items() if terms is None]
    for change, lines in zip(missing, _changed_lines(db, repo, missing), strict=True):
        found[change] = terms = np.array(terms_of(f"{change.symbol}\n{lines[:READ_CHARS]}"), np.int64)
        cache().put(keys[change], terms, terms.nbytes + 500)
    return [found[change] for change in changes]


def _changed_lines(db: Connection, repo: Repo, changes: Sequence[SymbolChange]) -> list[str]:
    if not changes:
        return []
    blobs = {blob for change in changes for blob in (change.blob, change.old_blob) if blob}
    layouts = {blob: split_layout(layout) for blob, layout in fetch_binary(db, _LAYOUTS, (list(blobs), repo.id))}
    differing = {}
    for pair in {(change.old_blob, change.blob) for change in changes}:
        old, new = (layouts.get(blob, []) for blob in pair)
        same = set(old).intersection(new)
        differing[pair] = [[digest for digest in side if digest not in same][:MAX_PIECES] for side in (old, new)]

    digests = {digest for sides in differing.values() for side in sides for digest in side}
    symbols = {name for change in changes for name in (change.symbol, change.old_symbol) if name is not None}
    texts: dict[str, dict[bytes, str]] = defaultdict(dict)
    for digest, symbol, text in fetch_binary(db, _TEXTS, (list(digests), repo.id, list(symbols))):
        texts[symbol][digest] = text

    def lines(symbol: str, side: list[bytes]) -> dict[str, None]:
        return dict.fromkeys(map(str.strip, "".join(filter(None, map(texts[symbol].get, side))).split("\n")))

    changed = []
    for change in changes:
        old, new = differing[change.old_blob, change.blob]
        before, after = lines(change.old_symbol or change.symbol, old), lines(change.symbol, new)
        changed.append("\n".join(line for line in after | before if (line in before) != (line in after)))
    return changed
