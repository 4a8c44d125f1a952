"""Follows symbols through a commit: which were edited, renamed, moved, added and deleted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass

from gyrus_ingest.changes.rewrites import Rewrite
from gyrus_ingest.changes.similarity import Lines, best_pairs, lines_of
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind
from gyrus_shared.masking import MARKER
from gyrus_shared.source.pieces import FILE_KIND, Piece

MOVE_SIMILARITY = 0.4  # lower than for a rename, since the two already have the same name
RENAME_SIMILARITY = 0.6
DISTINCTIVE_CHARS = 60  # a shorter symbol, such as `RETRIES = 3`, looks like too many others


@dataclass(eq=False)
class SymbolVersion:
    """The pieces of one symbol that a commit removed, or added."""

    path: str
    blob: str | None
    piece: Piece
    digests: list[bytes]
    text: str
    entire: bool  # it includes the head, so the symbol itself went or came

    @property
    def name(self) -> str:
        return self.piece.symbol.rpartition(".")[2]

    @property
    def family(self) -> str:
        """A function that moves into a class is still that function."""
        return "function" if self.piece.kind == "method" else self.piece.kind

    def nameless_lines(self) -> Lines:
        """Its lines without its own name where that is declared or called. Elsewhere it may be an ordinary word."""
        return lines_of(self.text.replace(self.name, "\0", 1).replace(f"{self.name}(", "\0("))


Pair = tuple[SymbolVersion, SymbolVersion]


def symbol_changes(
    rewrites: Mapping[str, Rewrite], renames: Mapping[str, str], pieces: Mapping[bytes, Piece]
) -> list[SymbolChange]:
    """`renames` gives the old path of each renamed file."""
    pairs: list[Pair] = []
    gone: list[SymbolVersion] = []
    come: list[SymbolVersion] = []
    for path in sorted(rewrites.keys() - renames.values()):
        old, new = rewrites[renames.get(path, path)], rewrites[path]
        before = _versions(old.path, old.old_blob, old.removed, pieces, entire_file=old.blob is None)
        after = _versions(path, new.blob, new.added, pieces, entire_file=new.old_blob is None)
        pairs += _pair_by(before, after, lambda v: (v.piece.symbol, v.piece.kind, v.piece.condition, v.text))
        pairs += _pair_by(before, after, lambda v: (v.piece.symbol, v.piece.kind, v.piece.condition, v.entire))
        pairs += _pair_by(before, after, lambda v: (v.piece.symbol, v.piece.kind, v.entire))
        # A merge that settles a conflict in one parent's favour updates the symbol; it does not delete it.
        chosen = _versions(path, new.blob, new.chosen, pieces, entire_file=False)
        pairs += _pair_by(before, chosen, lambda v: (v.piece.symbol, v.piece.kind, v.piece.ordinal))
        pairs += _counterparts(before, after, old, new)
        gone += before
        come += after

    pairs += _pair_by(gone, come, lambda v: (v.name, v.family, v.text) if v.name else id(v))
    pairs += _pair_similar(gone, come)
    pairs += _pair_containers(gone, come, pairs)
    changes = [
        *filter(None, (_change(old, new) for old, new in pairs)),
        *(_lone_change(version, SymbolChangeKind.DELETED, None, version.blob) for version in gone),
        *(_lone_change(version, SymbolChangeKind.ADDED, version.blob, None) for version in come),
    ]
    return list({(change.def_key, change.change): change for change in reversed(changes)}.values())


def _versions(
    path: str, blob: str | None, digests: Iterable[bytes], pieces: Mapping[bytes, Piece], *, entire_file: bool
) -> list[SymbolVersion]:
    owned = defaultdict(list)
    for digest in digests:
        if not (piece := pieces[digest]).text.isspace():
            owned[piece.symbol, piece.kind, piece.ordinal].append(digest)
    versions = []
    for own in owned.values():
        parts = [pieces[digest] for digest in own]
        entire = any(part.head for part in parts) or (entire_file and parts[0].kind == FILE_KIND)
        versions.append(SymbolVersion(path, blob, parts[0], own, "".join(part.text for part in parts), entire))
    return versions


def _pair_by(
    gone: list[SymbolVersion], come: list[SymbolVersion], trait: Callable[[SymbolVersion], Hashable]
) -> list[Pair]:
    """Pairs versions with the same trait, in order, and takes them out of both lists."""
    if not gone or not come:
        return []
    waiting = defaultdict(list)
    for version in reversed(gone):
        waiting[trait(version)].append(version)
    return _take(gone, come, [(found.pop(), new) for new in come if (found := waiting.get(trait(new)))])


def _take(gone: list[SymbolVersion], come: list[SymbolVersion], pairs: list[Pair]) -> list[Pair]:
    taken = {version for pair in pairs for version in pair}
    gone[:], come[:] = ([version for version in side if version not in taken] for side in (gone, come))
    return pairs


def _counterparts(before: list[SymbolVersion], after: list[SymbolVersion], old: Rewrite, new: Rewrite) -> list[Pair]:
    """Text between a symbol's members can come or go while the symbol stays: it pairs with nothing."""

    def nothing(version: SymbolVersion, path: str, blob: str | None) -> SymbolVersion:
        return SymbolVersion(path, blob, version.piece, [], "", entire=False)

    pairs = [(version, nothing(version, new.path, new.blob)) for version in before if not version.entire]
    pairs += [(nothing(version, old.path, old.old_blob), version) for version in after if not version.entire]
    return _take(before, after, pairs)


def _pair_similar(gone: list[SymbolVersion], come: list[SymbolVersion]) -> list[Pair]:
    old, new = [version for version in gone if version.name], [version for version in come if version.name]
    if not old or not new:
        return []
    old_lines, new_lines = [v.nameless_lines() for v in old], [v.nameless_lines() for v in new]

    def merit(i: int, j: int, alike: float) -> float:
        same_file = old[i].path == new[j].path
        if old[i].family != new[j].family:
            return 0
        if old[i].name == new[j].name:
            return 2 + alike if alike >= MOVE_SIMILARITY else 0
        if sum(map(len, old_lines[i])) < DISTINCTIVE_CHARS:
            return float(
                same_file and alike == 1 and old_lines.count(old_lines[i]) == new_lines.count(new_lines[j]) == 1
            )
        return alike + same_file / 10 if alike >= RENAME_SIMILARITY else 0

    return _take(gone, come, [(old[i], new[j]) for j, i in best_pairs(old_lines, new_lines, merit).items()])


def _pair_containers(gone: list[SymbolVersion], come: list[SymbolVersion], members: list[Pair]) -> list[Pair]:
    """A class's head may be little more than its name, so it goes where most of its members went."""

    def container(version: SymbolVersion) -> tuple[str, str]:
        return version.path, version.piece.symbol.rpartition(".")[0]

    old, new = ({(v.path, v.piece.symbol): v for v in side if v.name} for side in (gone, come))
    moves = Counter((container(before), container(after)) for before, after in members)
    pairs = [(old.pop(one), new.pop(other)) for (one, other), _ in moves.most_common() if one in old and other in new]
    return _take(gone, come, pairs)


def _change(old: SymbolVersion, new: SymbolVersion) -> SymbolChange | None:
    edited = (
        list(_written_lines(old)) != list(_written_lines(new))
        or (old.piece.head and old.piece.condition != new.piece.condition)
        # Masked text reads the same when only the secret changed, but its digest does not.
        or (MARKER in new.text and old.digests != new.digests)
    )
    key, old_key = new.piece.def_key(new.path), old.piece.def_key(old.path)
    if key == old_key and not edited:
        return None
    if old.piece.symbol != new.piece.symbol:
        kind = SymbolChangeKind.RENAMED
    elif old.path != new.path:
        kind = SymbolChangeKind.MOVED
    else:
        kind = SymbolChangeKind.UPDATED if edited else SymbolChangeKind.RENUMBERED
    origin = (old_key, old.path, old.piece.symbol) if key != old_key else (None, None, None)
    return SymbolChange(key, kind, edited, new.path, new.piece.symbol, new.piece.kind, new.blob, old.blob, *origin)


def _written_lines(version: SymbolVersion) -> Iterator[str]:
    """Blank lines between pieces shift as neighbours come and go. Within a head they are the symbol's own."""
    lines = version.text.split("\n")
    return iter(lines) if version.piece.head and len(version.digests) == 1 else filter(str.strip, lines)


def _lone_change(
    version: SymbolVersion, kind: SymbolChangeKind, blob: str | None, old_blob: str | None
) -> SymbolChange:
    piece = version.piece
    return SymbolChange(piece.def_key(version.path), kind, True, version.path, piece.symbol, piece.kind, blob, old_blob)
