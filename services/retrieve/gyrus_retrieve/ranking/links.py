"""Among the shortlisted passages: who uses whose names, and who mentions which file.

Names are matched by spelling alone. Ranking needs thousands of links in a millisecond, and a wrong one costs little.
"""

from typing import NamedTuple

import numpy as np

from gyrus_retrieve.index.corpus import Corpus, Field
from gyrus_retrieve.ranking.runs import Runs
from gyrus_retrieve.ranking.signals import Signals
from gyrus_shared.search.arrays import Indexes, Ragged
from gyrus_shared.search.bm25 import Scores
from gyrus_shared.search.postings import Hashes

MAX_NAMESAKES = 4  # a name with more definitions says nothing about which is meant
DOUBT = 0.5  # the weight of an imagined link to a passage that scores 0


class Links(NamedTuple):
    runs: Runs  # the symbols or the files
    sources: Indexes  # the place on the shortlist of the passage that spells the name
    targets: Indexes  # a run
    names: Hashes
    weights: Scores

    def lent(self, chances: Scores) -> Scores:
        """Both ways: to what a likely passage names, and to the passages that name a likely symbol or file."""
        onward = np.bincount(self.targets, chances[self.sources] * self.weights, len(self.runs))
        back = np.bincount(self.sources, self.runs.totals(chances)[self.targets] * self.weights, len(chances))
        lent: Scores = (self.runs.spread(onward) + back).astype(np.float32)
        return lent

    def mean_of_targets(self, scores: Scores) -> Scores:
        """For each passage, over what it names, each at its best. With few links it is drawn towards 0."""
        best = np.maximum.reduceat(scores, self.runs.firsts)[self.targets]
        weights = np.bincount(self.sources, self.weights, len(scores)) + DOUBT
        means: Scores = (np.bincount(self.sources, self.weights * best, len(scores)) / weights).astype(np.float32)
        return means


class _Names(NamedTuple):
    hashes: Hashes  # distinct, and sorted
    owners: Ragged  # for each, the runs that have it

    @classmethod
    def of(cls, owners: Indexes, hashes: Hashes) -> "_Names":
        pairs = np.sort(hashes.astype(np.uint64) << 32 | owners.astype(np.uint64))
        names = Runs((pairs >> 32).astype(np.uint32))
        return cls(names.labels.astype(np.uint32), Ragged.of_lengths(names.lengths, pairs.astype(np.int32)))

    def unambiguous(self, namesakes: Indexes) -> tuple["_Names", Indexes]:
        [kept] = (namesakes <= MAX_NAMESAKES).nonzero()
        owners = Ragged.of_lengths(self.owners.lengths[kept], self.owners.values[self.owners.places(kept)])
        return _Names(self.hashes[kept], owners), namesakes[kept]


def name_uses(corpus: Corpus, signals: Signals) -> Links:
    """A link weighs less when the name is ambiguous, and when everything uses it."""
    symbols, is_linkable = signals.symbols, corpus.traits["linkable"]
    [linkable] = is_linkable[symbols.labels].nonzero()
    places, hashes = corpus.names_defined_in(symbols.labels[linkable])
    names = _Names.of(linkable[places], hashes)
    definers = corpus.find("defined", names.hashes)
    names, namesakes = names.unambiguous(
        np.bincount(definers.terms[is_linkable[definers.texts]], minlength=len(names.hashes))
    )
    links, spellers = _links(corpus, signals, symbols, "used", names, namesakes)
    # A definition spells its own name too.
    shares = names.owners.spread(np.maximum(1, spellers - 1) / namesakes)
    popularity = np.bincount(names.owners.values, shares, len(symbols))
    return links._replace(weights=(links.weights / np.sqrt(popularity[links.targets])).astype(np.float32))


def file_mentions(corpus: Corpus, signals: Signals) -> Links:
    """A link weighs less when the name is ambiguous, and when the passage lists many files."""
    files = signals.files
    names = _Names.of(np.arange(len(files)), corpus.files["name"][files.labels])
    names, namesakes = names.unambiguous(
        np.bincount(corpus.find_files(names.hashes).terms, minlength=len(names.hashes))
    )
    links, _ = _links(corpus, signals, files, "mentioned", names, namesakes)
    listed = np.bincount(links.sources)[links.sources]
    return links._replace(weights=(links.weights / np.sqrt(listed)).astype(np.float32))


def _links(
    corpus: Corpus, signals: Signals, runs: Runs, field: Field, names: _Names, namesakes: Indexes
) -> tuple[Links, Indexes]:
    """And for each name, how many passages of the whole commit spell it."""
    spelled = corpus.find(field, names.hashes)
    places = np.full(len(corpus), -1, np.int32)
    places[signals.passages] = np.arange(len(signals.passages), dtype=np.int32)
    shortlisted = spelled.renumbered(places)
    # Sorted, so that sums do not depend on the order of the segments.
    pairs = np.sort(shortlisted.texts.astype(np.int64) << 32 | shortlisted.terms)
    sources, which = pairs >> 32, pairs.astype(np.int32)
    repeats, targets = names.owners.lengths[which], names.owners.values[names.owners.places(which)]
    sources, which = sources.repeat(repeats), which.repeat(repeats)
    [apart] = (runs.spread(np.arange(len(runs)))[sources] != targets).nonzero()
    sources, targets, which = sources[apart], targets[apart], which[apart]
    links = Links(runs, sources, targets, names.hashes[which], (1 / namesakes[which]).astype(np.float32))
    return links, np.bincount(spelled.terms, minlength=len(names.hashes))
