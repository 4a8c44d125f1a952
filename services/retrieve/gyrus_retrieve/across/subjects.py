"""Finds a named symbol or file in a repository, or else in its submodules."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from gyrus_retrieve.context import Context
from gyrus_retrieve.lookups.subjects import Followed, ambiguous, follow, is_def_key
from gyrus_shared.errors import NotFound, Unavailable
from gyrus_shared.messages.lookups import Subject
from gyrus_shared.source.pieces import Piece

T = TypeVar("T")


def follow_inwards(context: Context, subject: Subject) -> tuple[Context, Followed]:
    """What the repository has wins over what a submodule has, and that over what the repository once had."""
    try:
        followed = follow(context, subject)
    except NotFound:
        if inner := _in_submodules(context, subject):
            return inner
        raise
    return (None if followed.site or not context.snapshot else _in_submodules(context, subject)) or (context, followed)


def look_inwards(context: Context, name: str, look: Callable[[Context, str], T]) -> tuple[Context, T]:
    """Tries the repository, and then the submodule that holds the name. Gives the one that had it."""
    try:
        return context, look(context, name)
    except NotFound:
        if below := _below(context, name):
            return look_inwards(*below, look)
        with suppress(NotFound):
            if found := _in_submodules(context, Subject(name=name)):
                return found[0], look(found[0], found[1].key)
        raise


def warn_if_submodule(context: Context) -> None:
    """For a reply that gives the submodule's own repository, paths and commits."""
    if context.prefix:
        where = f"{context.prefix.rstrip('/')} is a submodule of {context.top.repo.name}"
        context.warnings.append(f"{where}, so this is from its own repository, {context.repo.name}.")


def _below(context: Context, written: str) -> tuple[Context, str] | None:
    """The submodule that a path leads into, and the rest of the path."""
    for path, inner in context.submodules.items():
        if f"{written}/".startswith(f"{path}/"):
            return inner, written[len(path) + 1 :] or "."
    return None


def _in_submodules(context: Context, subject: Subject) -> tuple[Context, Followed] | None:
    written, found = subject.def_key or subject.name or "", []
    if below := _below(context, written):
        return follow_inwards(below[0], Subject(name=below[1]))
    for inner in _all_within(context):
        with suppress(NotFound, Unavailable):
            own = _own_key(inner, written) if is_def_key(written) else written
            if own and (followed := follow(inner, Subject(name=own))).site:
                found.append((inner, followed))
    if len(found) > 1:
        places = [f"{inner.prefix}{each.site.path}:{each.site.line}" for inner, each in found if each.site]
        raise ambiguous(written, places)
    return found[0] if found else None


def _all_within(context: Context) -> Iterator[Context]:
    for inner in context.submodules.values():
        with suppress(Unavailable):
            yield inner
            yield from _all_within(inner)


def _own_key(inner: Context, key: str) -> str | None:
    """Replies make a key from the path in the outermost repository, so that it is not that of a file there."""
    for path, source in inner.graph.sources.items():
        for piece in (Piece(""), *(piece for piece in source.pieces if piece.head)):
            if piece.def_key(inner.prefix + path) == key:
                return piece.def_key(path)
    return None
