"""Cuts a commit's files into changes, so that whatever differs is in one of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from hashlib import blake2b

from gyrus_review.changes.model import SECRET_CHANGED, Change, ChangedFile, ChangeKind, FileState
from gyrus_shared.index.changes import FileChangeKind, SymbolChange, SymbolChangeKind
from gyrus_shared.masking import MARKER
from gyrus_shared.source.diffs import CONTEXT, Hunk, hunks_of
from gyrus_shared.source.pieces import Piece

Placed = list[tuple[int, Piece]]  # each with its first line
Versions = Mapping[tuple[str, str], FileState]  # by path and blob key


def changes_of(files: Sequence[ChangedFile], rows: Sequence[SymbolChange], versions: Versions) -> tuple[Change, ...]:
    by_path, owners = {file.path: file for file in files}, _Owners()
    changes = [
        _symbol_change(row, by_path.get(row.path), versions, owners)
        for row in rows
        if row.change != SymbolChangeKind.RENUMBERED and not _only_follows_its_file(row, by_path.get(row.path))
    ]
    covered = {path for change in changes for path in (change.path, change.old_path)}
    changes += [change for file in files for change in _file_changes(file, is_covered=file.path in covered)]
    return tuple(sorted(changes, key=lambda change: (change.path, change.start_line or 0, change.key)))


class _Owners:
    """Each file version's pieces by symbol, sorted out once however many of its symbols changed."""

    def __init__(self) -> None:
        self._by_name: dict[tuple[str, str], dict[str, Placed]] = {}
        self._by_key: dict[tuple[str, str], Placed] = defaultdict(list)

    def pieces(self, version: FileState | None, symbol: str, def_key: str) -> Placed:
        if version is None:
            return []
        if (file := (version.path, version.blob)) not in self._by_name:
            self._by_name[file] = defaultdict(list)
            for start, piece in _placed(version):
                self._by_name[file][piece.symbol].append((start, piece))
        for start, piece in self._by_name[file].pop(symbol, ()):  # keys are hashes, so only these are worked out
            self._by_key[version.blob, piece.def_key(version.path)].append((start, piece))
        return self._by_key[version.blob, def_key]


def _only_follows_its_file(row: SymbolChange, file: ChangedFile | None) -> bool:
    return not row.edited and bool(file and file.old and file.old.path == row.old_path != row.path)


def _symbol_change(row: SymbolChange, file: ChangedFile | None, versions: Versions, owners: _Owners) -> Change:
    old = versions.get((row.old_path or row.path, row.old_blob or ""))
    new = versions.get((row.path, row.blob or ""))
    old_symbol = (row.old_symbol or "") if row.old_key else row.symbol
    before = owners.pieces(old, old_symbol, row.old_key or row.def_key)
    after = owners.pieces(new, row.symbol, row.def_key)
    hunks, span = _hunks(before, after), after or before
    return Change(
        key=_key(row.def_key, row.change),
        kind=ChangeKind.DISCARDED if file and file.kind == FileChangeKind.DISCARDED else ChangeKind(row.change),
        path=row.path,
        old=old or (file.old if file else None),
        new=new or (file.new if file else None),
        old_path=row.old_path if row.old_path != row.path else None,
        symbol=row.symbol,
        symbol_kind=row.kind,
        old_symbol=old_symbol if old_symbol != row.symbol else None,
        def_key=row.def_key,
        start_line=span[0][0] if span else None,
        end_line=span[-1][0] + span[-1][1].text.count("\n") - 1 if span else None,
        old_text="".join(piece.text for _, piece in before),
        new_text="".join(piece.text for _, piece in after),
        hunks=hunks,
        note=_beyond_lines(before, after, is_same=row.edited and not hunks),
    )


def _beyond_lines(old: Placed, new: Placed, *, is_same: bool) -> str:
    if old and new and new[0][1].head and (before := old[0][1].condition) != (after := new[0][1].condition):
        return f"Its condition changed from {before or '(none)'} to {after or '(none)'}."
    return SECRET_CHANGED if is_same and any(MARKER in piece.text for _, piece in new) else ""


def _file_changes(file: ChangedFile, *, is_covered: bool) -> Iterator[Change]:
    """What the changes of its symbols leave unsaid."""
    old, new = file.old, file.new

    def change(kind: ChangeKind, note: str = "", *, with_lines: bool = False) -> Change:
        hunks = _hunks(_placed(old), _placed(new)) if with_lines else ()
        numbers = [line.new for hunk in hunks for line in hunk if line.new]
        return Change(
            key=_key(file.path, kind),
            kind=kind,
            path=file.path,
            old=old,
            new=new,
            old_path=old.path if old and old.path != file.path else None,
            start_line=min(numbers, default=None),
            end_line=max(numbers, default=None),
            old_text=old.text if old and with_lines else "",
            new_text=new.text if new and with_lines else "",
            hunks=hunks,
            note=note or ("" if hunks else "No stored line differs: the file is empty, or only its encoding changed."),
        )

    kind, is_rewritten = ChangeKind(file.kind), not (old and new and old.oid == new.oid)
    is_reordered = bool(old and new and is_rewritten and not file.merged and _is_reordered(old, new))
    if is_rewritten and any(version and not version.document for version in (old, new)):
        yield change(kind, f"From {_described(old)} to {_described(new)}.")
    elif old and kind == ChangeKind.RENAMED:
        yield change(kind, f"The file was renamed from {old.path}.", with_lines=is_rewritten and not is_covered)
    elif is_rewritten and not (is_covered or is_reordered):
        yield change(kind, with_lines=True)
    if is_reordered:
        yield change(ChangeKind.REORDERED, "Parts of the file changed places.", with_lines=True)
    if old and new and old.mode != new.mode:
        yield change(ChangeKind.MODE, f"The file's mode changed from {old.mode or 0:o} to {new.mode or 0:o}.")


def _is_reordered(old: FileState, new: FileState) -> bool:
    """Order matters in a script, and the index records no change for a piece that only moved."""
    if old.reason or new.reason:
        return False  # the file is one symbol, whose diff shows everything
    before, after = (Counter(piece for _, piece in _placed(version)) for version in (old, new))
    kept = {piece for piece, count in before.items() if count == 1 == after[piece]}
    return [piece for piece in before if piece in kept] != [piece for piece in after if piece in kept]


def _described(version: FileState | None) -> str:
    if version is None:
        return "nothing"
    if version.reason == "submodule":
        return f"a submodule at {version.oid}"
    entropy = f", {version.entropy:.1f} bits of entropy a byte" if version.entropy is not None else ""
    return f"{version.size:,} bytes ({'text' if version.document else version.reason}{entropy})"


def _placed(version: FileState | None) -> Placed:
    document = version.document if version else None
    pairs = zip(document.starts, document.pieces, strict=False) if document else ()
    return [(start, piece) for start, piece in pairs if not piece.text.isspace()]


def _hunks(old: Placed, new: Placed) -> tuple[Hunk, ...]:
    """A file's own text may be thousands of lines, so equal pieces at its ends are not even split."""
    shortest = min(len(old), len(new))
    start = next((k for k in range(shortest) if old[k][1] != new[k][1]), shortest)
    end = next((k for k in range(shortest - start) if old[-1 - k][1] != new[-1 - k][1]), shortest - start)
    start, end = max(0, start - CONTEXT), max(0, end - CONTEXT)
    return hunks_of(_numbered(old[start : len(old) - end]), _numbered(new[start : len(new) - end]))


def _numbered(pieces: Placed) -> list[tuple[int, str]]:
    return [line for start, piece in pieces for line in enumerate(piece.text.split("\n")[:-1], start)]


def _key(subject: str, kind: str) -> str:
    return blake2b(f"{subject}\0{kind}".encode(), digest_size=8).hexdigest()
