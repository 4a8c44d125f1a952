"""What a newcomer needs of a repository or a folder."""

from typing import NamedTuple

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_retrieve.context import Context
from gyrus_retrieve.overview.build_steps import build_steps
from gyrus_retrieve.overview.entry_points import entry_points
from gyrus_retrieve.overview.most_used import most_used
from gyrus_retrieve.overview.purpose import purpose_of
from gyrus_retrieve.overview.tree import Tree
from gyrus_shared.messages.overview import BuildStep, EntryPoint, File, Folder, Purpose, UsedSymbol


class Overview(NamedTuple):
    size: Folder
    languages: list[str]
    purpose: list[Purpose]
    folders: list[Folder]
    files: list[File]
    entry_points: list[EntryPoint]
    symbols: list[UsedSymbol]
    build: list[BuildStep]


_overviews = WorkerCache[Overview]("overview", 50_000, lambda each: 200 + len(each.folders) + len(each.files))  # rows


def overview_of(context: Context, folder: str) -> Overview:
    """`folder` is empty for the whole repository."""
    tree = Tree(context.corpus, folder)

    def make() -> Overview:
        return Overview(
            size=tree.size(),
            languages=tree.languages(),
            purpose=purpose_of(tree),
            folders=tree.folders(),
            files=tree.files(),
            entry_points=entry_points(tree, context.graph),
            symbols=most_used(tree),
            build=build_steps(tree),
        )

    assert context.snapshot
    return _overviews.get_or_make(key_for(context.repo, context.snapshot.id, folder), make)
