"""A corpus made in the test's own process, by ingest's analysis and with no database."""

import uuid

import numpy as np

from gyrus_ingest.outline import outline
from gyrus_ingest.search.analysis import Unanalysed, analyse
from gyrus_retrieve.index.corpus import Corpus, Layer
from gyrus_shared.search.arrays import from_buffer, to_bytes
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import FileInfo, Segment
from gyrus_shared.source.documents import Document
from gyrus_shared.source.roles import WITHOUT_CONTEXT


def segment_of(files):
    """`files` are pairs of a path and a text."""
    unanalysed = []
    for path, text in files:
        found, blob = outline(path, text), uuid.uuid4().hex
        document = Document.of(path, blob, found.language, found.pieces)
        info = FileInfo(blob, found.language, found.whole_reason)
        unanalysed.append(Unanalysed(path, info, WITHOUT_CONTEXT.surroundings_of(path), document))
    return from_buffer(Segment, to_bytes(analyse(unanalysed)))


def layer_of(segment, live=None):
    mask = np.ones(len(segment.files), bool) if live is None else np.array(live, bool)
    return Layer(Pack(uuid.uuid4(), 0), segment, mask)


def corpus_of(texts):
    return Corpus([layer_of(segment_of(texts.items()))])
