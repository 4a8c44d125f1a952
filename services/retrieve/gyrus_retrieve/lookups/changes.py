"""What a range of commits does to symbols, all told: its two ends compared, with renames and moves followed."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import groupby
from typing import NamedTuple

from gyrus_retrieve.caches import WorkerCache
from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.lookups.describing import described
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.timeline import select_commits
from gyrus_shared.database import fetch_binary
from gyrus_shared.index.changes import SymbolChange
from gyrus_shared.index.changes import SymbolChangeKind as Kind
from gyrus_shared.index.documents import load_documents
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Changes, ChangesRequest
from gyrus_shared.source.pieces import Piece

_FILES_AT_ONCE = 500
_MOVES = "SELECT commit, old_key, def_key FROM symbol_changes WHERE repo_id = %s AND old_key IS NOT NULL"


class StoredVersion(NamedTuple):
    key: str
    path: str
    line: int
    symbol: str
    kind: str
    blob: str
    content: int  # a hash of its own text and its condition


_ranges = WorkerCache[list[SymbolChange]]("range", 200_000, lambda found: len(found) + 1)


def changes(caller: Caller, request: ChangesRequest) -> Changes:
    with looking_at(caller, request.repo, request.at, history=True) as context:
        since, numbers, _ = select_commits(context, request.from_commit)
        ancestry = context.ancestry
        if since and numbers and not context.past()[ancestry.numbers[since]]:
            context.warnings.append(f"{since[:12]} is on another branch, so what only it has shows as undone.")
        found = compared(context, since, numbers)
        is_wanted = path_filter(request.file, {path for c in found for path in (c.path, c.old_path) if path})
        wanted = [change for change in found if is_wanted(change.path) or is_wanted(change.old_path or change.path)]
        listed = described(context, page(wanted, request.offset, request.limit), with_diffs=request.diffs)
        for change in listed:
            change.uncommitted = context.is_uncommitted(change.file)
        return Changes(
            **context.reply(),
            from_commit=since,
            commits=len(numbers),
            oldest=ancestry.hashes[numbers[-1]] if numbers else None,
            changes=listed,
            counts=Counter(change.change for change in wanted),
            total=len(wanted),
        )


def compared(context: Context, since: str | None, numbers: list[int]) -> list[SymbolChange]:
    """`numbers` are the commits of the range."""
    key = context.ancestry.key_for(since, context.revision)
    return _ranges.get_or_make(key, lambda: _compare(context, since, numbers) if numbers or context.overlay else [])


def _compare(context: Context, since: str | None, numbers: list[int]) -> list[SymbolChange]:
    before = context.at(since).files.manifest if since else {}
    after = context.files.manifest
    old, new = _versions(context, before, unless_in=after), _versions(context, after, unless_in=before)
    # A symbol that moved to an address has the first claim on its old self; only then do equal keys pair up.
    moved = {key: old.pop(origin) for key, origin in _origins(context, numbers).items() if key in new and origin in old}
    pairs: list[tuple[StoredVersion | None, StoredVersion]] = [
        (moved.get(key) or old.pop(key, None), new[key]) for key in new
    ]
    found = [(version, _change(earlier, version)) for earlier, version in pairs]
    found += [
        (v, SymbolChange(v.key, Kind.DELETED, True, v.path, v.symbol, v.kind, None, v.blob)) for v in old.values()
    ]
    return [change for _, change in sorted(found, key=lambda pair: (pair[0].path, pair[0].line)) if change]


def _versions(context: Context, files: Mapping[str, str], *, unless_in: Mapping[str, str]) -> dict[str, StoredVersion]:
    differing, found = [file for file in files.items() if unless_in.get(file[0]) != file[1]], {}
    for start in range(0, len(differing), _FILES_AT_ONCE):
        for document in load_documents(context.db, context.repo.id, differing[start : start + _FILES_AT_ONCE]):
            own: dict[str, list[tuple[int, Piece]]] = defaultdict(list)
            for line, piece in zip(document.starts, document.pieces, strict=False):
                if not piece.text.isspace():
                    own[piece.def_key(document.path)].append((line, piece))
            for key, placed in own.items():
                line, first = placed[0]
                content = hash((first.head and first.condition, "".join(piece.text for _, piece in placed)))
                found[key] = StoredVersion(key, document.path, line, first.symbol, first.kind, document.blob, content)
    return found


def _origins(context: Context, numbers: list[int]) -> dict[str, str]:
    """For each key that a symbol took within the range, the key that it had at the start."""
    inside, number_of = set(numbers), context.ancestry.numbers
    rows = fetch_binary(context.db, _MOVES, [context.repo.id])
    moves = sorted((number_of[commit], old, new) for commit, old, new in rows if number_of[commit] in inside)
    moves += [(len(number_of), each.old_key, each.def_key) for each in context.uncommitted if each.old_key]
    origins: dict[str, str] = {}
    for _, together in groupby(moves, key=lambda move: move[0]):  # two symbols may swap places in one commit
        origins |= {new: origins.pop(old, old) for _, old, new in together}
    return origins


def _change(old: StoredVersion | None, new: StoredVersion) -> SymbolChange | None:
    if old is None:
        return SymbolChange(new.key, Kind.ADDED, True, new.path, new.symbol, new.kind, new.blob, None)
    kind = Kind.RENAMED if old.symbol != new.symbol else Kind.MOVED if old.path != new.path else Kind.UPDATED
    edited = old.content != new.content
    if kind == Kind.UPDATED and not edited:
        return None
    change = SymbolChange(new.key, kind, edited, new.path, new.symbol, new.kind, new.blob, old.blob)
    return change if old.key == new.key else change._replace(old_key=old.key, old_path=old.path, old_symbol=old.symbol)
