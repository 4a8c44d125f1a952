"""The `file` filter."""

from collections.abc import Callable

from pathspec import GitIgnoreSpec

from gyrus_shared.errors import BadInput

MAX_WILDCARDS = 6  # each one multiplies the time that a hopeless match takes


def path_filter(written: str | None) -> Callable[[str], bool]:
    """A path passes if it ends with the filter, lies in a folder that does, or matches it as a glob."""
    if not (wanted := (written or "").removeprefix("./")) or wanted == ".":
        return lambda _: True
    folder = f"/{wanted.strip('/')}/"
    ending = wanted if wanted.startswith(".") else f"/{wanted.lstrip('/')}"
    glob = _glob(wanted) if any(wildcard in wanted for wildcard in "*?[") else None
    return lambda path: f"/{path}".endswith(ending) or folder in f"/{path}" or bool(glob and glob.match_file(path))


def _glob(written: str) -> GitIgnoreSpec:
    if written.replace("**", "*").count("*") > MAX_WILDCARDS:
        raise BadInput(f"`file` may hold at most {MAX_WILDCARDS} wildcards.")
    try:
        return GitIgnoreSpec.from_lines([written if written.startswith(("/", "**/")) else f"**/{written}"])
    except Exception as error:  # it lets the errors of `re` through as well as its own
        raise BadInput(f"`file` is not a valid glob: {error}") from None
