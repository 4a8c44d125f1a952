"""Tells a range of commits from the name of a symbol or a path."""

import re

from gyrus_shared.errors import InvalidRequest

# No revision starts or ends with a slash, which sets `../a.py` and `[...path]/a.ts` apart.
_END = r"(?:[^\s.:\[\]/](?:[^\s.:\[\]]|\.(?!\.))*?(?<![./]))?"
_RANGE = re.compile(rf"({_END})\.{{2,3}}({_END})")


def ends_of(written: str | None, at: str | None = None) -> tuple[str, str | None] | None:
    """The two ends of `FROM..TO`, or None for anything else.

    As in git, a missing FROM is HEAD. A missing TO is `at`.
    """
    if not (found := _RANGE.fullmatch(written or "")) or not any(found.groups()):
        return None
    if at and found[2]:
        raise InvalidRequest("A range has its own end. Give it or `at` (--at), not both.")
    return found[1] or "HEAD", found[2] or at
