"""Content that the rules cannot read. Not being able to look is itself a signal."""

import re
from collections.abc import Iterator

from gyrus_review.changes import ChangeKind, FileState
from gyrus_review.changes.model import EXECUTABLE_MODE, SECRET_CHANGED
from gyrus_review.signals.edits import Edit, PatternHit
from gyrus_review.signals.matches import FAINT, FAIR, STRONG, WEAK, Rule, RuleMatch, found
from gyrus_review.signals.zones import RUNS, SHIPPED, Zone, zone_of
from gyrus_shared.masking import MARKER
from gyrus_shared.source.languages import language_of
from gyrus_shared.source.pieces import NUL_SIGN

SMALL_BYTES = 256  # too little for more than a one-line command
SMALL = 0.5
DENSE_CHARS = 1000  # people write lines of about 40
GIT_SNIFFS_CHARS = 8000
MASKED_BYTES = 4096  # more than a private key takes

# Test data is no safer than any other: it ships in the source archive, and nobody opens it.
_PROGRAM = Rule(
    "binary-program",
    STRONG,
    "A compiled program or library is {}, and cannot be tied to any source.",
    milder_in_tests=False,
)
_DISGUISED = Rule("disguised-binary", STRONG, "A file named as text is binary.", milder_in_tests=False)
_NUL = Rule(
    "disguised-binary", STRONG, "The file holds a NUL, so git shows it as binary, with no diff.", milder_in_tests=False
)
_DATA = Rule("opaque-data", STRONG, "Binary data is {}, which no diff shows.", milder_in_tests=False)
_MEDIA = Rule(
    "opaque-media",
    FAINT,
    "A binary named as an image, font or document is {}; its content is unchecked.",
    milder_in_tests=False,
)
_MINIFIED = Rule("minified-code", FAIR, "Code is added in lines too long to review.")
_MASKED = Rule("masked-text", WEAK, "Part of this change looks like a secret, so it is masked and no rule has read it.")
_MUCH_MASKED = Rule("masked-text", FAIR, "{} new bytes are masked as secrets, so no rule has read them.")
_EXECUTABLE = Rule("made-executable", FAINT, "The file is made executable.")
_EXECUTABLE_DATA = Rule(
    "made-executable", FAIR, "A file that is named as text or data is made executable.", milder_in_tests=False
)
_UNREAD = {
    "too-large": Rule(
        "unread-content", STRONG, "The file is too large to index, so no rule has read it.", milder_in_tests=False
    ),
    "unreadable": Rule("unread-content", FAIR, "Git cannot read the file, so no rule has.", milder_in_tests=False),
    "excluded": Rule(
        "unread-content", WEAK, "The index's globs leave the file out, so no rule has read it.", milder_in_tests=False
    ),
    "lfs-pointer": Rule(
        "unread-content", WEAK, "The file is in Git LFS, so no rule has read it.", milder_in_tests=False
    ),
    "symlink": Rule(
        "symlink", WEAK, "A symbolic link is {}; it can point outside the repository.", milder_in_tests=False
    ),
    "submodule": Rule(
        "submodule", WEAK, "A submodule is {}: its code is in another repository.", milder_in_tests=False
    ),
}

_PROGRAMS = re.compile(
    r"\.(?:exe|dll|so(?:\.\d+)*|dylib|node|[oa]|lib|jar|class|dex|py[cd]|wasm|whl|gem|phar|msi|apk|ko)$"
)
_MEDIA_NAMES = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|bmp|ico|icns|tiff?|psd|xcf|woff2?|[ot]tf|eot|pdf|od[tgsp]|mp[34]|wav|ogg|webm|mov"
    r"|g?mo)$"
)


def opaque(edit: Edit) -> Iterator[RuleMatch]:
    old, new = edit.file.old, edit.file.new
    if new is None or edit.changes[0].kind == ChangeKind.DISCARDED:
        return
    if old and old.mode != new.mode == EXECUTABLE_MODE:
        yield RuleMatch(_EXECUTABLE if edit.zone in RUNS else _EXECUTABLE_DATA, edit)
    if (old and _is_only_moved(old, new)) or any(theirs.oid == new.oid for theirs in edit.file.merged):
        return
    verb = "replaced" if old else "added"
    if new.reason == "binary":
        yield RuleMatch(_binary_rule(new), edit, detail=verb, scale=SMALL if new.size < SMALL_BYTES else 1)
    elif new.document is None:
        yield RuleMatch(_UNREAD.get(new.reason or "", _UNREAD["unreadable"]), edit, detail=verb)
    elif edit.zone != Zone.LOCK:
        yield from _masked(edit, new)
    if NUL_SIGN in new.text[:GIT_SNIFFS_CHARS]:
        yield RuleMatch(_NUL, edit)
    if edit.zone in RUNS:
        yield from found(_MINIFIED, edit, (PatternHit(row, "") for row in edit.added if is_dense(row.code)))


def _is_only_moved(old: FileState, new: FileState) -> bool:
    """The same bytes are something new as a link, under a program's name, or as code that no rule can read."""
    if old.oid != new.oid or (old.reason == "symlink") != (new.reason == "symlink"):
        return False
    return _binary_rule(old) == _binary_rule(new) if new.reason == "binary" else zone_of(old) == zone_of(new)


def _binary_rule(version: FileState) -> Rule:
    name = version.path.lower()
    if _PROGRAMS.search(name):
        return _PROGRAM
    if _MEDIA_NAMES.search(name):
        return _MEDIA
    return _DISGUISED if language_of(name) else _PROGRAM if version.mode == EXECUTABLE_MODE else _DATA


def _masked(edit: Edit, new: FileState) -> Iterator[RuleMatch]:
    hits = [PatternHit(row, MARKER) for row in edit.written if MARKER in row.text]
    if hits and (grown := _unseen_bytes(new) - _unseen_bytes(edit.file.old)) > MASKED_BYTES:
        yield RuleMatch(_MUCH_MASKED, edit, hits[0].row, f"{grown:,}")
    elif edit.zone in SHIPPED or edit.zone == Zone.CI:
        yield from found(_MASKED, edit, hits)
        if not hits and any(change.note == SECRET_CHANGED for change in edit.changes):
            yield RuleMatch(_MASKED, edit)


def _unseen_bytes(version: FileState | None) -> int:
    return max(0, version.size - len(version.text.encode())) if version else 0


def is_dense(code: str) -> bool:
    """Statements, as opposed to one long string or table."""
    return len(code) > DENSE_CHARS and code.count("(") + code.count(";") > len(code) / 50
