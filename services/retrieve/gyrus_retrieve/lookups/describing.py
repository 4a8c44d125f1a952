"""Stored symbol changes, as replies show them."""

from collections.abc import Sequence

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.diffs import diffs_of
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.messages.lookups import Change

MAX_DIFFS = 200  # in one reply


def described(context: Context, changes: Sequence[SymbolChange], *, with_diffs: bool = False) -> list[Change]:
    compared = list(dict.fromkeys(changes))[:MAX_DIFFS] if with_diffs else []
    diffs = dict(zip(compared, diffs_of(context.db, context.repo, compared), strict=True))
    if with_diffs and len(set(changes)) > MAX_DIFFS:
        context.warnings.append(f"Only the first {MAX_DIFFS} changes have their diff. Ask for smaller pages.")
    return [
        Change(
            file=change.path,
            symbol=change.symbol,
            def_key=change.def_key,
            kind=change.kind,
            change=change.change,
            edited=change.edited,
            old_file=change.old_path if change.old_path != change.path else None,
            old_symbol=change.old_symbol if change.old_symbol != change.symbol else None,
            diff=diffs.get(change),
        )
        for change in changes
    ]
