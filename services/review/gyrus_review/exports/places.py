"""Where a line of an older commit is at the end of the range, which is the code that a forge annotates."""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from sqlalchemy import Connection, select

from gyrus_shared.errors import NotFound
from gyrus_shared.index.commits import SEARCHABLE, Manifest, manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.overlays import find_overlay
from gyrus_shared.index.repos import list_repos
from gyrus_shared.messages.review import WholeReport
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.tables.index import commits, file_changes, repos

CONTEXT_LINES = 10  # on each side, that tell identical lines apart


class FileLine(NamedTuple):
    file: str
    line: int


class HeadPlaces:
    def __init__(self, db: Connection, repo_id: int, report: WholeReport) -> None:
        self._db, self._repo_id, self._head = db, repo_id, report.head
        self._files = _files_at(db, repo_id, report.head)
        changes = [change for commit in report.commits for change in commit.changes]
        self._renamed = {each.old_file: each.file for each in changes if each.old_file and each.old_file != each.file}
        self._lines: dict[str, list[str]] = {}  # by blob
        # For an alert about a commit that changes no file.
        self.any_file = next(iter(self._files), None) or next((change.file for change in changes), None)

    def find(self, commit: str, file: str, line: int | None) -> FileLine:
        """The top of the file if the line is gone."""
        if commit == self._head:
            return FileLine(file, line or 1)
        path = self._path_now(file)
        changed = select(file_changes.c.blob).filter_by(repo_id=self._repo_id, commit=commit, path=file)
        if line and path in self._files and (blob := self._db.scalar(changed)):
            return FileLine(path, follow_line(self._read(file, blob), line, self._read(path, self._files[path])) or 1)
        return FileLine(path, 1)

    def _path_now(self, file: str) -> str:
        seen = set()
        while file not in self._files and file in self._renamed and file not in seen:
            seen.add(file)
            file = self._renamed[file]
        return file

    def _read(self, path: str, blob: str) -> list[str]:
        if blob not in self._lines:
            found = load_documents(self._db, self._repo_id, [(path, blob)])
            self._lines[blob] = [line.strip() for document in found for line in document.text.split("\n")]
        return self._lines[blob]


def _files_at(db: Connection, repo_id: int, head: str) -> Manifest:
    if is_overlay(head):
        [repo] = list_repos(db, repos.c.id == repo_id)
        try:
            overlay = find_overlay(db, repo, head)
        except NotFound:  # a pull request's report has more readers than its overlay
            return {}
        kept = {
            path: blob for path, blob in _files_at(db, repo_id, overlay.commit).items() if path not in overlay.paths
        }
        return kept | {file.path: file.blob for file in overlay.files if file.blob}
    is_indexed = db.scalar(select(SEARCHABLE).where(commits.c.repo_id == repo_id, commits.c.hash == head))
    return manifest_at(db, repo_id, head) if is_indexed else {}


def follow_line(old: Sequence[str], line: int, new: Sequence[str]) -> int | None:
    """The number of the same line in `new`: of several, the one with the most of the same neighbours."""
    if line > len(old):
        return None
    at = line - 1

    def neighbours_kept(index: int, step: int) -> int:
        pairs = ((at + step * away, index + step * away) for away in range(1, CONTEXT_LINES + 1))
        same = (0 <= a < len(old) and 0 <= b < len(new) and old[a] == new[b] for a, b in pairs)
        return sum(takewhile(bool, same))

    def likeness(index: int) -> tuple[int, int]:
        return neighbours_kept(index, 1) + neighbours_kept(index, -1), -abs(index - at)

    candidates = [index for index, text in enumerate(new) if text == old[at]]
    return max(candidates, key=likeness) + 1 if candidates else None
