"""Which passages of some file versions are embedded."""

from collections.abc import Callable, Iterable, Iterator

from gyrus_shared.embedders.spaces import Space
from gyrus_shared.index.passages import Passage, passages_of, runs_of, worth_embedding
from gyrus_shared.source.documents import Document
from gyrus_shared.source.roles import WITHOUT_CONTEXT, Role

RoleOf = Callable[[str, str], Role]  # takes a file's path and text


def wanted_passages(
    documents: Iterable[Document], space: Space, role_of: RoleOf = WITHOUT_CONTEXT.of
) -> dict[bytes, Passage]:
    """The passages by digest: all of them for a hosted model, and only as many as a local one can afford."""
    affordable = (passage for each in documents for passage in worth_embedding(each, role_of(each.path, each.text)))
    wanted: dict[bytes, Passage] = {}
    for passage in distinct_passages(documents) if space.provider else affordable:
        wanted.setdefault(passage.digest(), passage)
    return wanted


def passages_by_symbol(documents: Iterable[Document], role_of: RoleOf) -> dict[str, list[Passage]]:
    """For each def_key, the affordable passages of the first version that has it."""
    symbols: dict[str, list[Passage]] = {}
    for document in documents:
        found: dict[str, list[Passage]] = {}
        for passage in worth_embedding(document, role_of(document.path, document.text)):
            found.setdefault(passage.piece.def_key(passage.path), []).append(passage)
        symbols = found | symbols
    return symbols


def distinct_passages(documents: Iterable[Document]) -> Iterator[Passage]:
    """Cutting is the slow step, and a version mostly has the runs of the last. The passages' lines mean nothing."""
    seen = set()
    for document in documents:
        for run in runs_of(document.pieces):
            pieces = document.pieces[run.start : run.stop]
            if (key := (document.path, *pieces)) not in seen:
                seen.add(key)
                yield from passages_of(Document.of(document.path, document.blob, document.language, pieces))
