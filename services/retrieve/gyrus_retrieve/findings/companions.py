"""Files that nearly always change with a changed one, and this time did not."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.precedents import MAX_FILES, paths_changed_by
from gyrus_shared.database import fetch_binary
from gyrus_shared.messages.findings import Found

RECENT = 20  # of a file's commits
LEAST_TOGETHER = 6
LEAST_SHARE = 0.9

_COMMITS = """SELECT commit FROM file_changes WHERE repo_id = %s AND path = %s COLLATE "C" AND own"""


def absent_companions(before: Context, after: Context, paths: Sequence[str]) -> Iterator[Found]:
    told = set(paths)
    for path in (path for path in paths if before.files.blob(path) and after.files.blob(path)):
        commits = _recent_commits(before, path)
        for other, count in Counter(other for changed in commits for other in changed).most_common():
            if (
                count >= max(LEAST_TOGETHER, LEAST_SHARE * len(commits))
                and other not in told
                and after.files.blob(other)
            ):
                told.add(other)
                message = f"{other} changed in {count} of the last {len(commits)} commits to this file, but not now."
                yield Found(rule="usual-companion", file=path, line=1, message=message, changed_file=path)


def _recent_commits(context: Context, path: str) -> list[list[str]]:
    """The files of each, sweeping commits aside."""
    ancestry, past = context.ancestry, context.past()
    numbers = (
        ancestry.numbers.get(commit) for (commit,) in fetch_binary(context.db, _COMMITS, (context.repo.id, path))
    )
    recent = sorted(number for number in numbers if number is not None and past[number])[-RECENT:]
    if len(recent) < LEAST_TOGETHER:
        return []
    changed = paths_changed_by(context.db, context.repo, [ancestry.hashes[number] for number in recent])
    return [paths for paths in changed if len(paths) <= MAX_FILES]
