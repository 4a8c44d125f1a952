"""Examples of a text and the lines that were then changed: real issues, and the commits of any history."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pygit2

from gyrus_shared.source.languages import language_in
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role

MAX_FILES, MAX_PLACES = 5, 12  # a larger change is mostly mechanical
LEAST_WORDS = 5

_TRAILER = re.compile(r"^[\w-]+(?:-by|-Id): .*$", re.MULTILINE | re.IGNORECASE)


class Change(NamedTuple):
    repo: str
    commit: str  # the one before the change
    text: str
    edits: dict[str, list[int]]  # by path, the lines as they stood then


def read_issues(path: Path) -> list[Change]:
    issues = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return [Change(each["repo"].split("/")[1], each["commit"], each["question"], each["edits"]) for each in issues]


def commits_of(clone: Path) -> Iterator[Change]:
    """Small changes to existing source, newest first."""
    repository = pygit2.Repository(str(clone))
    for commit in repository.walk(repository.head.target, pygit2.enums.SortMode.TIME):
        message = _TRAILER.sub("", commit.message).strip()
        if len(commit.parents) != 1 or len(message.split()) < LEAST_WORDS:
            continue
        diff = repository.diff(commit.parents[0], commit, context_lines=0)
        changed = [place for place, delta in enumerate(diff.deltas) if _is_edit_of_source(delta)]
        if 1 <= len(changed) <= MAX_FILES:
            patches = (diff[place] for place in changed)
            edits = {each.delta.old_file.path: [max(1, hunk.old_start) for hunk in each.hunks] for each in patches}
            if all(edits.values()) and sum(map(len, edits.values())) <= MAX_PLACES:
                yield Change(clone.name, str(commit.parent_ids[0]), message, edits)


def _is_edit_of_source(delta: pygit2.DiffDelta) -> bool:
    path = delta.old_file.path
    language = language_in(path, "")
    is_code = language is not None and language.has_names
    return delta.status_char() == "M" and is_code and WITHOUT_CONTEXT.of(path) == Role.SOURCE
