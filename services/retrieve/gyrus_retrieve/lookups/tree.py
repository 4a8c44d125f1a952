"""The names in a folder. Unlike a map, this needs no search index of the commit."""

from bisect import bisect_left
from collections.abc import Sequence

from gyrus_retrieve.context import looking_at, page
from gyrus_shared.errors import NotFound
from gyrus_shared.messages.browsing import Listing, Tree, TreeRequest
from gyrus_shared.messages.calls import Caller


def tree(caller: Caller, request: TreeRequest) -> Tree:
    path = (request.path or "").strip("/")
    parts = path.split("/")
    wanted = ["/".join(parts[:depth]) for depth in range(len(parts) + 1)] if request.above else [path]
    with looking_at(caller, request.repo, request.at) as context:
        paths = context.files.paths
    found = {folder: names for folder in wanted if (names := _names_in(paths, folder)) or not folder}
    if not found:
        raise NotFound(f"{context.repo.name} has no folder named {path!r} at {context.where}.")
    listings = {
        folder: Listing(names=list(page(names, request.offset, request.limit)), total=len(names))
        for folder, names in found.items()
    }
    return Tree(**context.reply(), folders=listings)


def _names_in(paths: Sequence[str], folder: str) -> list[str]:
    """`paths` are sorted, and "0" follows "/", so each inner folder is passed in one step."""
    prefix, names = f"{folder}/" if folder else "", []
    place = bisect_left(paths, prefix)
    while place < len(paths) and paths[place].startswith(prefix):
        name, slash, _ = paths[place].removeprefix(prefix).partition("/")
        names.append(name + slash)
        place = bisect_left(paths, f"{prefix}{name}0") if slash else place + 1
    return sorted(names, key=lambda name: (not name.endswith("/"), name.casefold()))
