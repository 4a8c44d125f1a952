"""Whom a CODEOWNERS file names for a path, as GitHub and GitLab read it."""

import re
from contextlib import suppress

from pathspec import GitIgnoreSpec

from gyrus_retrieve.index.files import CommitFiles

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")  # the first that exists counts
MAX_WILDCARDS = 8  # each one multiplies the time that a hopeless match takes

_SECTION = re.compile(r"\^?\[(?P<name>[^]]+)\](?:\[\d+\])?(?P<owners>\s.*)?")
_RULE = re.compile(r"(?P<pattern>(?:\\.|\S)+)(?P<owners>.*)")


def code_owners(files: CommitFiles, path: str) -> list[str]:
    """The last rule that matches decides, in each of GitLab's sections."""
    document = next(filter(None, map(files.document, PLACES)), None)
    section, defaults, by_section = "", list[str](), dict[str, list[str]]()
    for line in map(str.strip, document.text.split("\n") if document else ()):
        if heading := _SECTION.fullmatch(line):
            section, defaults = heading["name"].lower(), _owners(heading["owners"] or "")
        elif not line.startswith("#") and (rule := _RULE.fullmatch(line)) and _matches(rule["pattern"], path):
            by_section[section] = _owners(rule["owners"]) or defaults
    return list(dict.fromkeys(owner for owners in by_section.values() for owner in owners))


def _owners(text: str) -> list[str]:
    return [word for word in text.partition("#")[0].split() if "@" in word]


def _matches(pattern: str, path: str) -> bool:
    """As in a .gitignore, except that brackets stand for themselves and `docs/*` leaves out the folders in `docs`."""
    plain_parts = re.findall(r"[\w.-]+", pattern)  # compiling each of thousands of rules would take a second
    if not all(part in path for part in plain_parts) or pattern.replace("**", "*").count("*") > MAX_WILDCARDS:
        return False
    if pattern.endswith("/*") and "**" not in pattern and pattern.lstrip("/").count("/") != path.count("/"):
        return False
    with suppress(ValueError, re.error):
        return GitIgnoreSpec.from_lines([re.sub(r"(?<!\\)([][])", r"\\\1", pattern)]).match_file(path)
    return False
