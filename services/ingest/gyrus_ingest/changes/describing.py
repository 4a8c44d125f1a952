"""A commit's changes, as they are stored."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from gyrus_ingest.blobs.keys import oid_of
from gyrus_ingest.changes.deltas import Delta
from gyrus_ingest.changes.lineage import symbol_changes
from gyrus_ingest.changes.rewrites import Rewrite
from gyrus_ingest.changes.similarity import Lines, best_pairs, lines_of
from gyrus_shared.index.changes import FileChange, FileChangeKind, SymbolChange, SymbolChangeKind
from gyrus_shared.source.pieces import Piece

RENAME_SIMILARITY = 0.5  # as in git


def describe(
    deltas: Sequence[Delta], rewrites: Sequence[Rewrite], pieces: Mapping[bytes, Piece]
) -> tuple[list[FileChange], list[SymbolChange]]:
    by_path = {rewrite.path: rewrite for rewrite in rewrites}
    renames = _renames([delta for delta in deltas if not delta.sides], by_path, pieces)
    carried = {delta.path for delta in deltas if delta.carried}
    symbols = [
        change._replace(change=SymbolChangeKind.RENUMBERED, edited=False) if change.path in carried else change
        for change in symbol_changes(by_path, renames, pieces)
        if change.path not in carried or change.old_key
    ]
    return list(_file_changes(deltas, by_path, renames)), symbols


def _renames(deltas: list[Delta], rewrites: Mapping[str, Rewrite], pieces: Mapping[bytes, Piece]) -> dict[str, str]:
    """Old paths by new path."""
    gone = {delta.path: oid_of(delta.old.blob) for delta in deltas if delta.old and not delta.new}
    come = {delta.path: oid_of(delta.new.blob) for delta in deltas if delta.new and not delta.old}
    if not gone or not come:
        return {}

    renames = {}
    for same_name in (True, False):  # among identical files, one that keeps its name is the likeliest
        identical: dict[tuple[str, object], list[str]] = defaultdict(list)
        for path, oid in reversed(gone.items()):
            identical[oid, same_name and _file_name(path)].append(path)
        for path, oid in list(come.items()):
            if found := identical[oid, same_name and _file_name(path)]:
                renames[path] = found.pop()
                del come[path], gone[renames[path]]

    def lines(path: str) -> Lines:
        return lines_of("".join(pieces[digest].text for digest in rewrites[path].digests()))

    def merit(old: int, new: int, alike: float) -> float:
        return alike + (_file_name(old_paths[old]) == _file_name(new_paths[new])) if alike >= RENAME_SIMILARITY else 0

    old_paths, new_paths = list(gone), list(come)
    if gone and come:
        pairs = best_pairs([*map(lines, gone)], [*map(lines, come)], merit)
        renames |= {new_paths[new]: old_paths[old] for new, old in pairs.items()}
    return renames


def _file_name(path: str) -> str:
    return path.rpartition("/")[2]


def _file_changes(
    deltas: Sequence[Delta], rewrites: Mapping[str, Rewrite], renames: Mapping[str, str]
) -> Iterator[FileChange]:
    by_path, renamed_away = {delta.path: delta for delta in deltas}, set(renames.values())
    for delta in deltas:
        path, old, new, own = delta.path, delta.old, delta.new, _is_own(delta, rewrites.get(delta.path))
        if path in renamed_away or (old == new and not own):
            continue
        if path in renames:
            kind, old = FileChangeKind.RENAMED, by_path[renames[path]].old
        elif old == new:
            kind, old = FileChangeKind.DISCARDED, next((s.theirs for s in delta.sides if s.theirs != new), None)
        else:
            kind = FileChangeKind.UPDATED if old and new else FileChangeKind.ADDED if new else FileChangeKind.DELETED
        mode, blob = new or (None, None)
        old_mode, old_blob = old or (None, None)
        yield FileChange(path, kind, blob, mode, renames.get(path), old_blob, old_mode, own)


def _is_own(delta: Delta, rewrite: Rewrite | None) -> bool:
    if rewrite is None or delta.carried or not delta.sides:
        return not (delta.inherited or delta.carried)
    modes = {file.mode for file in (delta.old, *(side.theirs for side in delta.sides)) if file}
    # Where both parents changed a text file, the merge adds nothing if it holds just the pieces that they wrote.
    merged_cleanly = bool(rewrite.chosen) and not rewrite.removed and not rewrite.added
    return not merged_cleanly or (delta.new is not None and delta.new.mode not in modes)
