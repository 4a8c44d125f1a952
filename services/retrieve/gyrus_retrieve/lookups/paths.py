"""The `file` filter."""

from collections.abc import Callable, Collection

from gyrus_retrieve.context import Context
from gyrus_shared.errors import BadInput
from gyrus_shared.source.globs import compile_globs, with_plain_brackets

MAX_WILDCARDS = 6  # each one multiplies the time that a hopeless match takes


def filter_in(context: Context, written: str | None) -> Callable[[str], bool]:
    """For a commit's own paths, though a submodule's are written from the outermost repository."""
    prefix, paths = context.prefix, context.corpus.paths
    is_wanted = path_filter(written, [prefix + path for path in paths] if prefix and written else paths)
    return (
        (lambda path: path not in context.followed and is_wanted(prefix + path))
        if prefix or context.followed
        else is_wanted
    )


def path_filter(written: str | None, paths: Collection[str]) -> Callable[[str], bool]:
    """A path passes if it ends with the filter, lies in a folder that does, or matches it as a glob.

    A file's name may hold wildcards and brackets, so the most literal reading that fits any of `paths` wins.
    """
    if not (wanted := (written or "").removeprefix("./")) or wanted == ".":
        return lambda _: True
    folder = f"/{wanted.strip('/')}/"
    ending = wanted if wanted.startswith(".") else f"/{wanted.lstrip('/')}"

    def is_named(path: str) -> bool:
        return f"/{path}".endswith(ending) or folder in f"/{path}"

    if not any(wildcard in wanted for wildcard in "*?[") or any(map(is_named, paths)):
        return is_named
    if wanted.replace("**", "*").count("*") > MAX_WILDCARDS:
        raise BadInput(f"`file` may hold at most {MAX_WILDCARDS} wildcards.")
    glob = wanted if wanted.startswith(("/", "**/")) else f"**/{wanted}"
    if "[" in glob and any(map(fits := compile_globs([with_plain_brackets(glob)]).match_file, paths)):
        return fits
    return compile_globs([glob]).match_file
