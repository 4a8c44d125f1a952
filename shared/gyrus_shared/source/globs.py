"""Users' globs, which are written as in a .gitignore, except that brackets may also stand for themselves.

Next.js, Nuxt, SvelteKit and Astro name folders and files `[id]` or `[[...path]]`, and people paste such paths.
"""

import re
from collections.abc import Callable, Collection, Iterable

from pathspec import GitIgnoreSpec

from gyrus_shared.errors import BadInput

_BRACKETS = re.compile(r"\\.|(?P<group>\[\[?(?P<inside>[^][/\\]++)\]\]?)")
_PARAMETER = re.compile(r"\.\.\..+|\w{2,}(?:[-=]\w{2,})+|\w{2,}-\w|(?P<word>[A-Za-z_]\w+)")


def compile_globs(globs: Iterable[str]) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([reading for glob in globs for reading in _readings(_from_top(glob))])
    except (ValueError, re.error) as error:  # pathspec's own, or one from the expression that it compiles
        raise BadInput(f"Invalid glob: {error}. A backslash makes the next character stand for itself.") from None


def exclusion(include: Collection[str], exclude: Collection[str]) -> Callable[[str], bool]:
    """Tells the paths that a repository's globs leave out."""
    included, excluded = compile_globs(include), compile_globs(exclude)
    return lambda path: excluded.match_file(path) or bool(include and not included.match_file(path))


def with_plain_brackets(glob: str) -> str:
    """The glob in which every bracket stands for itself."""
    return _BRACKETS.sub(lambda found: _escaped(found[0]) if found["group"] else found[0], glob)


def _from_top(glob: str) -> str:
    """In a .gitignore, `./build` and `#build` would match nothing."""
    return re.sub(r"^(!?)\./", r"\1/", re.sub(r"^#", r"\\#", glob))


def _readings(glob: str) -> Iterable[str]:
    """`*.[ch]` is read both ways, since only one of them will match anything. `[id]` never means `i` or `d`."""
    usual = _BRACKETS.sub(lambda found: _escaped(found[0]) if _names_a_parameter(found) else found[0], glob)
    return dict.fromkeys([usual, with_plain_brackets(glob)])


def _names_a_parameter(found: re.Match[str]) -> bool:
    """Whether the brackets fill a name, up to its extension, with something other than a set of characters."""
    before, after = found.string[: found.start()], found.string[found.end() :]
    if not found["group"] or before[-1:] not in ("", "/", "!") or after[:1] not in ("", "/", "."):
        return False
    if not (parameter := _PARAMETER.fullmatch(found["inside"])):
        return False
    if word := parameter["word"]:
        return list(word.lower()) != sorted(word.lower())  # people write sets in order: [abc], [Bb]
    return re.fullmatch(r"(?:\w-\w|_)+", found["inside"]) is None  # not ranges, as in [a-zA-Z]


def _escaped(text: str) -> str:
    return text.replace("[", r"\[").replace("]", r"\]")
