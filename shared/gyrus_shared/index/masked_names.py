"""Masks the symbol names that an earlier release stored unmasked.

A heading can hold a secret, and a def_key is made from the name.
"""

from typing import Any

from sqlalchemy import Connection, select

from gyrus_shared.masking import mask
from gyrus_shared.source.pieces import Piece
from gyrus_shared.tables.index import pieces


def with_masked_name(db: Connection, repo_id: int, place: dict[str, Any]) -> dict[str, Any]:
    """An anchor's version or standing, with the `symbol` and `def_key` that the index has once it is rebuilt."""
    old, new = place["symbol"], mask(place["symbol"])
    if new == old:
        return place
    query = select(pieces.c.kind, pieces.c.ordinal).where(pieces.c.repo_id == repo_id, pieces.c.symbol.in_([old, new]))
    for kind, ordinal in db.execute(query.distinct()):
        if Piece("", old, kind, ordinal).def_key(place["file"]) == place["def_key"]:
            return place | {"symbol": new, "def_key": Piece("", new, kind, ordinal).def_key(place["file"])}
    return place | {"symbol": new}
