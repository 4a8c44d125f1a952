"""The types and functions of a folder that the most other files use. Uses are counted by name, not resolved."""

import posixpath

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.overview.tree import Tree
from gyrus_shared.messages.overview import UsedSymbol
from gyrus_shared.search.arrays import Indexes
from gyrus_shared.search.postings import Hashes
from gyrus_shared.search.terms import hashed
from gyrus_shared.source.dialects import DIALECTS
from gyrus_shared.source.facts import Key, module_stem

SHORTLIST = 120  # names that are looked at one by one
MAX_NAMESAKES = 4  # a declaration, a body, a constructor; a name with more is a common word

# The best first, among namesakes.
_KINDS = (
    "class",
    "struct",
    "interface",
    "enum",
    "type",
    "table",
    "module",
    "function",
    "macro",
    "variable",
    "constant",
)


def most_used(tree: Tree) -> list[UsedSymbol]:
    corpus = tree.corpus
    passages = np.flatnonzero(tree.is_subject[corpus.file_of] & corpus.traits["linkable"])
    places, hashes = corpus.names_defined_in(passages)
    names, counts = np.unique(hashes, return_counts=True)
    shortlist = _most_written(corpus, names[counts <= MAX_NAMESAKES])
    definers: dict[int, list[int]] = {}
    wanted = np.isin(hashes, shortlist)
    for name, passage in zip(hashes[wanted].tolist(), passages[places[wanted]].tolist(), strict=True):
        definers.setdefault(name, []).append(passage)
    found = (_symbol(corpus, name, own) for name, own in definers.items())
    return sorted((each for each in found if each and each.used_by), key=lambda each: (-each.used_by, each.symbol))


def _most_written(corpus: Corpus, names: Hashes) -> Hashes:
    """By the passages that have them. Segments also count other commits' files, which gives a quick upper bound."""
    bounds = sum((layer.segment.used.lengths(names) for layer in corpus.layers), np.zeros(len(names), np.int64))
    order = np.argsort(-bounds, kind="stable")
    names, bounds = names[order], bounds[order]
    counts: Indexes = np.zeros(0, np.int64)
    while (done := len(counts)) < len(names) and (done < SHORTLIST or np.sort(counts)[-SHORTLIST] <= bounds[done]):
        batch = names[done : 2 * done + 2 * SHORTLIST]
        own = np.bincount(corpus.find("used", batch).terms, minlength=len(batch))
        namesakes = np.bincount(corpus.find("defined", batch).terms, minlength=len(batch))
        counts = np.concatenate([counts, np.where(namesakes > 2 * MAX_NAMESAKES, 0, own)])
    best = np.lexsort((names[: len(counts)], -counts))[:SHORTLIST]
    return names[best[counts[best] > 0]]


def _symbol(corpus: Corpus, name: int, passages: list[int]) -> UsedSymbol | None:
    """None for a member of a class, whose name alone says too little."""
    heads = []
    for document, passage in map(corpus.passage, passages):
        for place in document.places_of(passage.line, passage.end_line):
            piece = document.pieces[place]
            is_value = piece.kind in ("variable", "constant")
            if piece.head and piece.kind in _KINDS and not (is_value and piece.depth) and hashed(piece.name) == name:
                heads.append((_KINDS.index(piece.kind), -len(piece.text), document.path, document.starts[place], piece))
    if not heads:
        return None
    *_, path, line, piece = min(heads)
    return UsedSymbol(
        file=path,
        symbol=piece.symbol,
        def_key=piece.def_key(path),
        kind=piece.kind,
        line=line + piece.lines_before_name(),
        used_by=len(_users(corpus, path, piece.name, set(corpus.file_of[passages].tolist()))),
    )


def _users(corpus: Corpus, path: str, name: str, homes: set[int]) -> set[int]:
    """The files that use the name and can see it there. `homes` are those that define it."""
    users = set(corpus.files_linked(Key.USES + name)) - homes
    dialect, folder = DIALECTS[corpus.info(min(homes)).language or ""], posixpath.dirname(path)
    is_word = name.isalpha() and name.islower()  # such as `bool` or `io`, which most likely is a library's
    if dialect.reach == "folder":
        importers = set(corpus.files_linked(Key.IMPORTS + posixpath.basename(folder))) if folder else users
        return {file for file in users if file in importers or posixpath.dirname(corpus.paths[file]) == folder}
    if dialect.reach == "namespace":
        is_also_a_member = name[0].islower() and set(corpus.files_linked(Key.MEMBER + name)) - homes
        return set() if is_word or is_also_a_member else users
    by_name = users.intersection(corpus.files_linked(Key.IMPORTS + name))
    if dialect.family == "javascript":
        return by_name
    modules = module_stem(path), posixpath.basename(folder)
    by_module = users & {file for module in modules for file in corpus.files_linked(Key.IMPORTS + module)}
    return by_name & by_module if is_word else by_name | by_module
