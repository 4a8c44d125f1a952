"""Many commits of a clone as corpora, made in this process by ingest's analysis. No stack is needed."""

import functools
import hashlib
import operator
import re
import uuid
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygit2

from gyrus_ingest.outline import outline
from gyrus_ingest.search.analysis import Unanalysed, analyse
from gyrus_retrieve.history.history_index import READ_CHARS
from gyrus_retrieve.history.postings import ShortTexts
from gyrus_retrieve.history.precedents import precedents
from gyrus_retrieve.index.corpus import Corpus, Layer
from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_retrieve.ranking.query import Query
from gyrus_shared.embedders.local import LocalEmbedder
from gyrus_shared.search.arrays import from_buffer, to_bytes
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import SEGMENT_FORMAT, FileInfo, Segment
from gyrus_shared.search.terms import terms_of
from gyrus_shared.search.vectors import SegmentVectors, sum_of
from gyrus_shared.source.decoding import decode
from gyrus_shared.source.documents import Document
from gyrus_shared.source.roles import Role, Roles, Surroundings, is_context, is_context_text

LEFT_OUT = re.compile(r"\.[pm]o$|^docs/javadoc/")  # half of all the bytes, and generated or translated
BATCH_FILES = 200
ALIKE_BITS = 14  # of a sketch's 64, in which a passage may differ from the one whose vector it borrows


class _Version(NamedTuple):
    path: str
    blob: str
    surroundings: Surroundings


@dataclass(frozen=True)
class _Analysed:
    segment: Segment
    live: np.ndarray  # a row for each commit, and a column for each file


class PastCommits:
    def __init__(self, clone: Path, commits: Sequence[str], cache: Path, embedder: LocalEmbedder) -> None:
        repository = pygit2.Repository(str(clone))
        self._commits = sorted(set(commits), key=lambda commit: (repository[commit].commit_time, commit))
        digest = hashlib.sha256(repr((SEGMENT_FORMAT, self._commits)).encode()).hexdigest()[:12]
        cache.mkdir(parents=True, exist_ok=True)
        texts, vectors = cache / f"{clone.name}-{digest}", cache / f"{clone.name}-{digest}.vectors"
        if not texts.exists():
            texts.write_bytes(to_bytes(_analysed(repository, self._commits)))
        self._analysed = from_buffer(_Analysed, texts.read_bytes())
        if not vectors.exists():
            vectors.write_bytes(to_bytes(_embedded(self._analysed.segment, embedder)))
        self._vectors = from_buffer(SegmentVectors, vectors.read_bytes())

    def at(self, commit: str) -> tuple[Corpus, CorpusVectors]:
        live = self._analysed.live[self._commits.index(commit)]
        corpus = Corpus([Layer(Pack(uuid.uuid4(), 0), self._analysed.segment, live)])
        return corpus, CorpusVectors(corpus, [self._vectors], None)


class PastMessages:
    """The history of some commits."""

    def __init__(self, clone: Path, commits: Sequence[str]) -> None:
        self._repository = pygit2.Repository(str(clone))
        walker = self._repository.walk(commits[0], pygit2.enums.SortMode.TOPOLOGICAL | pygit2.enums.SortMode.REVERSE)
        for commit in commits:
            walker.push(commit)
        self._commits = list(walker)
        self._messages = ShortTexts.of([terms_of(commit.message[:READ_CHARS]) for commit in self._commits])
        self._is_plain = np.array([len(commit.parent_ids) == 1 for commit in self._commits])
        self._reached: dict[str, int] = {}  # a bit for each ancestor
        for number, commit in enumerate(self._commits):
            parents = (self._reached.get(str(parent), 0) for parent in commit.parent_ids)
            self._reached[str(commit.id)] = functools.reduce(operator.or_, parents, 1 << number)
        self._paths_of = functools.cache(self._read_paths)

    def precedents_at(self, commit: str, query: Query) -> dict[str, float]:
        count = len(self._commits)
        bits = np.frombuffer(self._reached[commit].to_bytes(count // 8 + 1, "little"), np.uint8)
        view = np.unpackbits(bits, count=count, bitorder="little").astype(bool) & self._is_plain
        return precedents(self._messages, view, query, lambda numbers: map(self._paths_of, numbers))

    def _read_paths(self, number: int) -> list[str]:
        commit = self._commits[number]
        return [delta.new_file.path for delta in self._repository.diff(commit.parents[0], commit).deltas]


def _analysed(repository: pygit2.Repository, commits: Sequence[str]) -> _Analysed:
    """Versions are numbered in the order of the commits that first have them."""
    numbers: dict[_Version, int] = {}
    held = [[numbers.setdefault(each, len(numbers)) for each in _versions(repository, commit)] for commit in commits]
    live = np.zeros((len(commits), len(numbers)), np.bool_)
    for row, own in zip(live, held, strict=True):
        row[own] = True
    versions = list(numbers)
    batches = (versions[start : start + BATCH_FILES] for start in range(0, len(versions), BATCH_FILES))
    parts = [analyse([_read(repository, each) for each in batch], parse=False) for batch in batches]
    return _Analysed(Segment.merged(parts), live)


def _versions(repository: pygit2.Repository, commit: str) -> Iterator[_Version]:
    index = pygit2.Index()
    index.read_tree(repository[commit].tree)
    regular = pygit2.enums.FileMode.BLOB, pygit2.enums.FileMode.BLOB_EXECUTABLE
    blobs = {each.path: str(each.id) for each in index if each.mode in regular and not LEFT_OUT.search(each.path)}
    context = filter(is_context, blobs)
    roles = Roles({path: (is_context_text(path) and decode(repository[blobs[path]].data)) or "" for path in context})
    return (_Version(path, blob, roles.surroundings_of(path)) for path, blob in blobs.items())


def _read(repository: pygit2.Repository, version: _Version) -> Unanalysed:
    path, blob, surroundings = version
    if blob not in repository or (text := decode(repository[blob].data)) is None:
        return Unanalysed(path, FileInfo(blob, None, "binary"), surroundings, None)
    found = outline(path, text)
    document = Document.of(path, blob, found.language, found.pieces)
    return Unanalysed(path, FileInfo(blob, found.language, found.whole_reason), surroundings, document)


def _embedded(segment: Segment, embedder: LocalEmbedder) -> SegmentVectors:
    """Source only. To save time, a passage borrows the vector of a like one in an earlier version, never a later."""
    embedded, rows, passages = [], {}, {}
    earlier: dict[str, list[tuple[int, int]]] = defaultdict(list)  # sketches and rows, by def_key
    for file, first in enumerate(segment.passages.starts[:-1].tolist()):
        if segment.role(file) != Role.SOURCE:
            continue
        for number, passage in enumerate(segment.document(file).passages(), first):
            if (digest := passage.digest()) not in rows:
                sketch, lenders = passage.sketch() % 2**64, earlier[passage.piece.def_key(passage.path)]
                bits, row = min((((sketch ^ other).bit_count(), row) for other, row in lenders), default=(64, 0))
                if bits > ALIKE_BITS:
                    lenders.append((sketch, row := len(embedded)))
                    embedded.append(passage)
                rows[digest] = row
            passages[number] = rows[digest]
    [(_, matrix)] = embedder.embed_passages(embedded)
    own, taken = SegmentVectors.of(np.arange(len(matrix), dtype=np.int32), matrix), list(passages.values())
    matrix, scales = own.matrix[taken], own.scales[taken]
    return SegmentVectors(np.array(list(passages), np.int32), matrix, scales, sum_of(matrix, scales))
