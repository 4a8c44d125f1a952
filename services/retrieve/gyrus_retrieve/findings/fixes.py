"""Lines that a fix added, and that the change takes out or puts back as they were. To rewrite them is no finding."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gyrus_retrieve.blame.versions import FileAtCommit, Versions
from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Source
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.precedents import paths_changed_by
from gyrus_retrieve.lookups.blame import traced_lines
from gyrus_shared.messages.findings import Found
from gyrus_shared.source.comments import without_comments
from gyrus_shared.source.diffs import shared_blocks
from gyrus_shared.source.roles import Role

MAX_SECONDS = 10
MAX_LINES = 20_000  # of a file
MAX_FIX_FILES = 8  # a commit that changes more does other things too
SUBJECT_CHARS = 100
LIKE_SHARE = 0.6  # of a line's words, that a line which rewrites it has too

_FIX = re.compile(r"\b(?:(?:bug|hot)?fix(?:e[sd])?|bug|regression|crash|leak|deadlock|race|overflow|CVE-\d+)\b", re.I)
_NO_FIX = re.compile(
    r"\b(?:revert|typos?|spelling|lint\w*|format\w*|style|docs?|comments?|tests?|warnings?|typ(?:es|ing))\b", re.I
)
_WORD = re.compile(r"\w+")


class RemovedLine(NamedTuple):
    place: int  # from 0, in the old file
    line: int  # where it would be in the new one
    replacement: Sequence[str]  # the lines that took its place
    lost: int  # how many fewer they are than those that they replace


def undone_fixes(before: Context, after: Context, paths: Sequence[str]) -> Iterator[Found]:
    sides = {path: [each.graph.sources.get(path) for each in (before, after)] for path in paths}
    lines = {path: [_code_lines(each) for each in both] for path, both in sides.items()}
    added = {line for old, new in lines.values() for line in set(new).difference(old)}
    deadline = time.monotonic() + MAX_SECONDS
    for path, (old, new) in sides.items():
        file = after.corpus.file(path)
        if old and new and file is not None and after.corpus.role(file) == Role.SOURCE and time.monotonic() < deadline:
            # What moves is not removed, and a symbol that is deleted takes its bugs with it.
            removed = [
                each
                for each in _removed(*lines[path])
                if lines[path][0][each.place] not in added and old.site_on(each.place + 1).def_key in new.keys
            ]
            if removed:
                yield from _undone(before, old, lines[path][0], removed, added)


def _undone(
    before: Context, source: Source, lines: list[str], removed: list[RemovedLine], added: set[str]
) -> Iterator[Found]:
    by_version = defaultdict[FileAtCommit, list[RemovedLine]](list)
    for traced in traced_lines(before, source.document, range(removed[0].place, removed[-1].place + 1)):
        if traced.is_final and (own := [each for each in removed if each.place in traced.lines]):
            by_version[traced.version] += own
    hashes = before.ancestry.hashes
    authored = authorship(before.db, before.repo, (hashes[version.commit] for version in by_version))
    for version, own in by_version.items():
        commit = hashes[version.commit]
        subject = authored[commit].message.strip().partition("\n")[0]
        if not _FIX.search(subject) or _NO_FIX.search(subject):
            continue
        if len(paths_changed_by(before.db, before.repo, [commit])[0]) > MAX_FIX_FILES:
            continue
        replaced = _replaced_by(before, version)
        reverted = [each for each in own if not replaced.isdisjoint(each.replacement)]
        dropped = all(each.lost >= len(own) and not _is_rewritten(lines[each.place], added) for each in own)
        if reverted or dropped:
            first = (reverted or own)[0]
            yield Found(
                rule="fix-undone",
                file=source.path,
                line=first.line,
                message=f"This removes code that the fix {commit[:12]} added: {subject[:SUBJECT_CHARS]}",
                changed_file=source.path,
                changed_key=source.site_on(first.place + 1).def_key,
            )


def _code_lines(source: Source | None) -> list[str]:
    """Without comments and spaces. One that holds no word is empty."""
    if not (source and source.family) or source.document.starts[-1] > MAX_LINES:
        return []
    lines = without_comments(source.text, source.document.language).split("\n")[:-1]
    return [" ".join(line.split()) if _WORD.search(line) else "" for line in lines]


def _removed(old: list[str], new: list[str]) -> Iterator[RemovedLine]:
    start = new_start = 0
    for kept in shared_blocks(*([line.encode() for line in lines] for lines in (old, new))) if old and new else ():
        line, replacement = min(new_start + 1, len(new)), list(filter(None, new[new_start : kept.new]))
        places = [place for place in range(start, kept.old) if old[place]]
        yield from (RemovedLine(place, line, replacement, len(places) - len(replacement)) for place in places)
        start, new_start = kept.old + kept.size, kept.new + kept.size


def _replaced_by(context: Context, version: FileAtCommit) -> set[str]:
    """The lines that its commit took out of the file."""
    versions = Versions(context)
    texts = [versions.text(each) for each in (version, *versions.parents(version)[:1])]
    own, *earlier = ({" ".join(line.decode().split()) for line in text.lines} if text else set() for text in texts)
    return earlier[0] - own if earlier else set()


def _is_rewritten(line: str, added: set[str]) -> bool:
    words = set(_WORD.findall(line))
    return any(len(words.intersection(_WORD.findall(other))) >= LIKE_SHARE * len(words) for other in added)
