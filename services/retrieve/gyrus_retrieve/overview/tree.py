"""A folder's files, and the folders in it with their sizes."""

import heapq
import posixpath
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.messages.overview import File, Folder
from gyrus_shared.search.arrays import Indexes, Mask
from gyrus_shared.search.segment import ROLES
from gyrus_shared.source.documents import Document
from gyrus_shared.source.languages import language_of
from gyrus_shared.source.roles import Role

MAX_FOLDERS = 1000
ASIDE_WEIGHT = 0.05  # of a line that is no source, in choosing what to show first
DEPTH_WEIGHT = 0.4  # for each level down
SOURCE_SHARE = 0.15  # of a folder's lines, above which it holds source, whatever tests lie beside that
LANGUAGE_SHARE = 0.05  # of the source, below which a language is not named

_SOURCE = ROLES.index(Role.SOURCE)
_WEIGHTS = np.where(np.arange(len(ROLES)) == _SOURCE, 1, ASIDE_WEIGHT)


def files_in(corpus: Corpus, folder: str) -> range:
    """At any depth. Files are numbered in order of path, and "0" follows "/"."""
    if not folder:
        return range(len(corpus.paths))
    return range(bisect_left(corpus.paths, f"{folder}/"), bisect_left(corpus.paths, f"{folder}0"))


def folders_ending(corpus: Corpus, tail: str) -> list[str]:
    inside = f"/{tail}/"
    return sorted({path[: path.index(inside) + len(inside) - 1] for path in corpus.paths if inside in path})


class Tree:
    def __init__(self, corpus: Corpus, folder: str) -> None:
        self.corpus, self.folder, self.span = corpus, folder, files_in(corpus, folder)

    def document(self, path: str) -> Document | None:
        file = self.corpus.file(path)
        return self.corpus.document(file) if file is not None and self.corpus.is_text(file) else None

    @cached_property
    def own_files(self) -> dict[str, int]:
        """Those directly in the folder, by name."""
        files = (part[0] for folder, part in self._children(self.folder, self.span) if not folder)
        return {posixpath.basename(self.corpus.paths[file]): file for file in files}

    @cached_property
    def is_subject(self) -> Mask:
        """For each of the corpus's files, whether it is of the folder's source or, if that has none, in the folder."""
        inside = np.zeros(len(self.corpus.paths), np.bool_)
        inside[self.span.start : self.span.stop] = True
        source: Mask = inside & (self._roles == _SOURCE) & self.corpus.files["has_symbols"]
        return source if source.any() else inside

    @cached_property
    def _roles(self) -> Indexes:
        """Places in ROLES. A file counts as source for lack of other evidence, even if it only has keys and values."""
        files, is_code = self.corpus.files, np.append(self.corpus.traits["linkable"], False)[self.corpus.firsts[:-1]]
        is_data = (files["role"] == _SOURCE) & ((files["has_symbols"] & ~is_code) | ~files["is_text"])
        return np.where(is_data, ROLES.index(Role.DATA), files["role"])

    def size(self) -> Folder:
        return self._sized(self.folder, self.span)[1]

    def languages(self) -> list[str]:
        by_extension, lines = Counter[str](), Counter[str]()
        files = np.flatnonzero(self.is_subject)
        for file, count in zip(files.tolist(), self.corpus.line_counts[files].tolist(), strict=True):
            by_extension[self.corpus.paths[file].rpartition(".")[2]] += count
        for extension, count in by_extension.items():
            if language := language_of(f"file.{extension}"):
                lines[language.name] += count
        return [name for name, count in lines.most_common() if count >= LANGUAGE_SHARE * lines.total()]

    def files(self) -> list[File]:
        """Source first, the longest first, and hidden ones last."""
        corpus = self.corpus
        rows = (
            File(path=corpus.paths[f], lines=corpus.line_counts.item(f), role=ROLES[self._roles[f]])
            for f in self.own_files.values()
        )
        return sorted(rows, key=lambda row: ("/." in f"/{row.path}", ROLES.index(Role(row.role)), -row.lines))

    def folders(self) -> list[Folder]:
        """Never one before its parent. The folder's own come early, and deeper ones by how much source they hold."""
        found: list[Folder] = []
        waiting: list[tuple[float, str, int, Folder]] = []

        def open_up(parent: str, depth: int) -> None:
            for folder, span in self._children(parent, files_in(self.corpus, parent)):
                if folder:
                    weight, row = self._sized(folder, span)
                    weight *= DEPTH_WEIGHT**depth if depth else 1 / ASIDE_WEIGHT
                    heapq.heappush(waiting, (-weight, folder, depth, row))

        open_up(self.folder, 0)
        while waiting and len(found) < MAX_FOLDERS:
            _, folder, depth, row = heapq.heappop(waiting)
            found.append(row)
            open_up(folder, depth + 1)
        return found

    def _children(self, parent: str, span: range) -> Iterator[tuple[str, range]]:
        """Each folder with its files, and each file with an empty name. A folder that holds only another is skipped."""
        paths, file, skipped = self.corpus.paths, span.start, len(parent) + bool(parent)
        while file < span.stop:
            end = paths[file].find("/", skipped)
            part = range(file, file + 1) if end < 0 else files_in(self.corpus, paths[file][:end])
            shared = "" if end < 0 else posixpath.commonprefix([paths[file], paths[part[-1]]])
            yield shared.rpartition("/")[0], part
            file = part.stop

    def _sized(self, folder: str, span: range) -> tuple[float, Folder]:
        roles, lines = (each[span.start : span.stop] for each in (self._roles, self.corpus.line_counts))
        by_role = np.bincount(roles, lines, len(ROLES))
        role = Role.SOURCE if by_role[_SOURCE] > SOURCE_SHARE * by_role.sum() else ROLES[by_role.argmax()]
        return float(by_role @ _WEIGHTS), Folder(path=folder, files=len(span), lines=int(by_role.sum()), role=role)
