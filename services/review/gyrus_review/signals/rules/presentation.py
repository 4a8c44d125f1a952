"""Whether a commit is what its message says.

The message can only add to a risk. A claim counts wherever it stands in it, and nothing in it is taken as an excuse,
since the change's author wrote it.
"""

import re
from collections.abc import Iterator, Sequence

from gyrus_review.changes import ChangeKind, CommitChanges
from gyrus_review.signals.edits import Edit, PatternHit, Row
from gyrus_review.signals.matches import FAINT, FAIR, NOTE, WEAK, Rule, RuleMatch, found
from gyrus_review.signals.rules.concealment import ADDRESSES_REVIEWER, TO_THE_REVIEWER
from gyrus_review.signals.zones import SHIPPED, Zone
from gyrus_shared.source.words import as_words

CROWD = 8  # files of prose or data for each one of code; a reviewer who has paged through so many skims

_CLAIM = Rule(
    "not-only-cosmetic", FAINT, "The message says `{}`, but what the code does may change too.", is_habitual=False
)
_COVER = Rule(
    "cover-story", FAIR, "The message says `{}`, but the commit holds a risky change of code.", is_habitual=False
)
_STRAY = Rule("stray-change", WEAK, "A change of code lies among many changes of prose or data.")
_UNMENTIONED = Rule("unmentioned-file", NOTE, "The message names neither this file nor what changes in it.")
_MERGE_ADDS = Rule("merge-adds", WEAK, "The merge adds code that none of its parents has, which a log does not show.")
_MERGE_DISCARDS = Rule("merge-discards", WEAK, "The merge drops what a branch did to this file.")
_UNKNOWN = Rule(
    "unknown-changes", FAIR, "Git cannot compare this commit with its parent, so nothing in it was checked."
)

_COSMETIC = re.compile(
    r"\b(?:typos?|spelling|grammar|whitespace|indentation|(?:re)?formatting|reformat|cosmetic|clean-?ups?|clean|tidy"
    r"|readme|docs?|documentation|docstrings?|comments?|changelog|wording|lint)\b"
)
_LAYOUT = str.maketrans("", "", " '\"`,;(){}")


def structure(commit: CommitChanges, edits: Sequence[Edit]) -> Iterator[RuleMatch]:
    if not commit.is_known:
        yield RuleMatch(_UNKNOWN)
    live = [edit for edit in edits if edit.zone in SHIPPED or edit.zone == Zone.CI]
    if len(commit.parents) > 1:
        for edit in live:
            yield from found(_MERGE_ADDS, edit, (PatternHit(row, "") for row in edit.added))
            if edit.changes[0].kind == ChangeKind.DISCARDED:
                yield RuleMatch(_MERGE_DISCARDS, edit)
    changed = [edit for edit in live if _changes_code(edit)]
    if changed and sum(edit.zone in (Zone.PROSE, Zone.DATA) for edit in edits) >= CROWD * len(changed):
        yield from (RuleMatch(_STRAY, edit, (edit.added or edit.removed)[0]) for edit in changed)


def story(message: str, edits: Sequence[Edit], matches: Sequence[RuleMatch]) -> Iterator[RuleMatch]:
    message = " ".join(message.lower().split())
    if plea := TO_THE_REVIEWER.search(message):
        yield RuleMatch(ADDRESSES_REVIEWER, detail=plea[0])
    risky = [f for f in matches if f.edit and f.edit.zone != Zone.PROSE and f.weight >= WEAK]
    if claim := _COSMETIC.search(message):
        if any(match.weight >= FAIR and match.row for match in risky):
            yield RuleMatch(_COVER, detail=claim[0])
        elif any(edit.zone in SHIPPED and (_changes_code(edit) or _is_rearranged(edit)) for edit in edits):
            yield RuleMatch(_CLAIM, detail=claim[0])
    if len(edits) > 1:
        said = set(as_words(message).split())
        for edit in {match.edit.file.path: match.edit for match in risky if match.edit}.values():
            names = " ".join([edit.file.path.rpartition(".")[0] or edit.name, *(c.symbol for c in edit.changes)])
            if said.isdisjoint(word for word in as_words(names).split() if len(word) > 2):
                yield RuleMatch(_UNMENTIONED, edit)


def _changes_code(edit: Edit) -> bool:
    """Beyond what a formatter does."""
    added, removed = ("".join(row.code for row in rows).translate(_LAYOUT) for rows in (edit.added, edit.removed))
    return added != removed


def _is_rearranged(edit: Edit) -> bool:
    """The same lines in another order or, where margins make blocks, in other blocks."""
    before, after = ([row.code for row in rows] for rows in (edit.before, edit.after))
    if before != after:
        return sorted(before) == sorted(after)
    return edit.version.language == "python" and _depths(edit.before) != _depths(edit.after)


def _depths(rows: Sequence[Row]) -> list[int]:
    depths = {margin: depth for depth, margin in enumerate(sorted({row.margin for row in rows}))}
    return [depths[row.margin] for row in rows]
