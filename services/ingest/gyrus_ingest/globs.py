"""Users' include and exclude patterns, which are written as in a .gitignore."""

import re
from collections.abc import Iterable

from pathspec import GitIgnoreSpec

from gyrus_shared.errors import BadInput


def compile_globs(globs: Iterable[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(globs)
    except (ValueError, re.error) as error:  # pathspec's own, or one from the expression that it compiles
        raise BadInput(f"Invalid glob: {error}") from None
