"""What the rules read: for each file, the lines that are really new and really gone. Moved code is neither."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from gyrus_review.changes import Change, ChangedFile, CommitChanges, FileState
from gyrus_review.signals.cues import cues_of
from gyrus_review.signals.zones import RUNS, SHIPPED, Zone, zone_of
from gyrus_shared.index.changes import FileChangeKind
from gyrus_shared.source.comments import without_comments
from gyrus_shared.source.pieces import Piece
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role

_RUN_ON_IMPORT = {"python", "javascript", "typescript", "tsx", "ruby", "php", "go"}
_MAIN_GUARD = re.compile(r"if ?\(?(?:__name__ ==|require\.main ==|import\.meta\.main|__FILE__ ==)")
_IMPORT = re.compile(r"\b(?:import|from|require\w*|include\w*|import_module|__import__|source)\b|#\[path")


class Row(NamedTuple):
    """A line of one side of a file."""

    number: int
    text: str
    blanked: str  # with spaces for its comments
    code: str  # without comments or margins, with single spaces, and with none before a `(`
    symbol: str
    on_import: bool  # it runs when its module is loaded
    change: str  # the key of the change that holds it
    place: int  # how many lines of code come before it, in the pieces that changed

    @property
    def margin(self) -> int:
        return len(self.blanked) - len(self.blanked.lstrip())


class PatternHit(NamedTuple):
    row: Row
    text: str


class Rows(tuple[Row, ...]):
    """Lines that many patterns search."""

    @cached_property
    def _lowered(self) -> tuple[str, list[str]]:
        text = "\n".join(row.code for row in self).lower()
        return text, text.split("\n")

    def hits(self, pattern: re.Pattern[str]) -> list[PatternHit]:
        if not self:
            return []
        text, lines = self._lowered
        cued = {at for cue in cues_of(pattern) if cue in text for at, line in enumerate(lines) if cue in line}
        return [PatternHit(self[at], found[0]) for at in sorted(cued) for found in pattern.finditer(self[at].code)]


@dataclass
class Edit:
    file: ChangedFile
    version: FileState  # the new one or, once deleted, the old
    zone: Zone
    changes: list[Change]
    before: Rows = field(default_factory=Rows)  # all the code of the pieces that changed
    after: Rows = field(default_factory=Rows)
    added: Rows = field(default_factory=Rows)
    removed: Rows = field(default_factory=Rows)
    written: Sequence[Row] = ()  # new lines of any kind, comments included

    @property
    def name(self) -> str:
        return self.file.path.rpartition("/")[2].lower()

    @cached_property
    def old_code(self) -> str:
        return code_of(self.file.old)

    @cached_property
    def new_code(self) -> str:
        return code_of(self.file.new)

    def gained(self, pattern: re.Pattern[str]) -> list[PatternHit]:
        """The new matches beyond those that were removed: editing a line that opened a socket opens no new one."""
        hits = self.added.hits(pattern)
        return hits and surplus(hits, self.removed.hits(pattern))


def surplus(hits: Sequence[PatternHit], others: Sequence[PatternHit]) -> list[PatternHit]:
    left = Counter(hit.text for hit in others)
    return [hit for hit in hits if not _take(left, hit.text)]


def code_of(version: FileState | None) -> str:
    return "".join(without_comments(piece.text, version.language) for piece in _pieces(version)) if version else ""


def edits_of(commit: CommitChanges) -> list[Edit]:
    by_path = defaultdict(list)
    for change in commit.changes:
        for path in {change.path, change.old_path}:
            by_path[path].append(change)
    imported = _newly_imported(commit)
    edits = [_edit(file, by_path[file.path], imported) for file in commit.files if by_path[file.path]]
    _cancel_moves([edit for edit in edits if edit.added or edit.removed])
    return edits


def _newly_imported(commit: CommitChanges) -> set[str]:
    """The words of the imports that the commit adds to the product's own source."""
    words: set[str] = set()
    for change in commit.changes:
        lines = [line.text for line in change.added if _IMPORT.search(line.text)]
        if lines and change.new and WITHOUT_CONTEXT.of(change.path, change.new.text) in (Role.SOURCE, Role.VENDORED):
            words.update(word for line in lines for word in re.findall(r"[\w-]+", line))
    return words


def _edit(file: ChangedFile, changes: list[Change], imported: set[str]) -> Edit:
    version = file.new or file.old or file.merged[0]
    zone, old_zone = zone_of(version), zone_of(file.old or version)
    if zone == Zone.TEST and version.language:
        # An edit cannot turn shipped code into a test, and a test counts as shipped once the product imports it.
        shipped = old_zone == Zone.SOURCE and file.old is not None and file.old.path == file.path
        if shipped or imported.issuperset(version.path.rpartition("/")[2].split(".")[:-1] or [""]):
            zone = Zone.SOURCE
    if version.document and zone in RUNS and old_zone not in (zone, *SHIPPED):
        file = replace(file, old=None)  # renamed from notes or tests into code, so all its lines count as new
    edit = Edit(file, version, zone, sorted(changes, key=lambda change: change.path != file.path))
    if zone == Zone.PROSE and old_zone not in RUNS:  # no rule about code reads it
        lines = ((line, change) for change in changes if change.path == file.path for line in change.added)
        edit.written = [Row(line.new, line.text, line.text, "", "", False, change.key, 0) for line, change in lines]
        return edit
    is_same_file = file.old and (old_zone, file.old.language) == (zone, version.language)
    old_pieces, new_pieces = (Counter(_pieces(side) if is_same_file else ()) for side in (file.old, file.new))
    before = list(_rows(edit, file.old, new_pieces, is_old=True))
    after = list(_rows(edit, file.new, old_pieces, is_old=False))
    edit.before, edit.after = (Rows(row for row in rows if row.code) for rows in (before, after))
    known = before if is_same_file else []
    inherited = [row for theirs in file.merged for row in _rows(edit, theirs, Counter(), is_old=False)]
    if file.kind != FileChangeKind.DISCARDED:
        shown = {line.new for change in changes if change.path == file.path for line in change.added}
        edit.written = _unmatched(after, [*known, *inherited], shown, lambda row: row.text)
        edit.added = _unmatched(edit.after, [*known, *inherited], shown, _identity)
    shown = {line.old for change in changes for line in change.removed}
    edit.removed = _unmatched(edit.before, after if is_same_file else [], shown, _identity)
    return edit


def _pieces(version: FileState | None) -> Sequence[Piece]:
    return version.document.pieces if version and version.document else []


def _rows(edit: Edit, version: FileState | None, unchanged: Counter[Piece], *, is_old: bool) -> Iterator[Row]:
    if not (version and version.document):
        return
    owners = {
        (change.old_symbol or change.symbol) if is_old else change.symbol: change.key for change in edit.changes[::-1]
    }
    by_key = {change.def_key: change.key for change in edit.changes}
    is_module = version.language in _RUN_ON_IMPORT and edit.zone == Zone.SOURCE
    place, is_guarded = 0, False
    for start, piece in zip(version.document.starts, version.document.pieces, strict=False):
        if _take(unchanged, piece) or (edit.file.merged and piece.symbol not in owners):
            continue
        owner = by_key.get(piece.def_key(version.path)) or owners.get(piece.symbol, edit.changes[0].key)
        blanked = without_comments(piece.text, version.language)
        is_outermost = is_module and _runs_on_import(piece, version)
        for number, (text, line) in enumerate(
            zip(piece.text.split("\n")[:-1], blanked.split("\n"), strict=False), start
        ):
            if line[:1].strip():
                is_guarded = bool(_MAIN_GUARD.match(line))
            # Without symbols, only the margin tells what lies outside functions.
            on_import = is_outermost and not is_guarded and not (version.reason and line[:1].isspace())
            code = " ".join(line.split()).replace(" (", "(")
            yield Row(number, text, line, code, piece.symbol, on_import, owner, place)
            place += bool(code)


def _runs_on_import(piece: Piece, version: FileState) -> bool:
    if version.language == "go":
        return piece.symbol == "init" or piece.kind == "variable"
    return piece.kind in ("file", "variable", "constant")


def _identity(row: Row) -> Hashable:
    return row.code, row.on_import


def _unmatched(rows: Sequence[Row], others: Sequence[Row], shown: set[int], trait: Callable[[Row], Hashable]) -> Rows:
    """Of equal lines, those that the diff shows are the last to be matched."""
    left = Counter(map(trait, others))
    return Rows(sorted(row for row in sorted(rows, key=lambda row: row.number in shown) if not _take(left, trait(row))))


def _cancel_moves(edits: list[Edit]) -> None:
    """Only within a zone: a line that leaves a test or a manual for the product is new there."""
    gone: Counter[Hashable] = Counter()
    come: Counter[Hashable] = Counter()
    old_zones = [zone_of(edit.file.old) if edit.file.old else edit.zone for edit in edits]
    for edit, old_zone in zip(edits, old_zones, strict=True):
        gone.update((old_zone, _identity(row)) for row in edit.removed)
        come.update((edit.zone, _identity(row)) for row in edit.added)
    for edit, old_zone in zip(edits, old_zones, strict=True):
        if edit.zone in RUNS:
            edit.added = Rows(row for row in edit.added if not _take(gone, (edit.zone, _identity(row))))
            edit.removed = Rows(row for row in edit.removed if not _take(come, (old_zone, _identity(row))))


def _take(left: Counter[Any], item: Hashable) -> bool:
    if not left.get(item):
        return False
    left[item] -= 1
    return True
