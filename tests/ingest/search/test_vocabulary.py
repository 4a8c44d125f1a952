"""A tip's terms, as counted from postings, against reading its files."""

import random
from collections import Counter

import numpy as np
import pytest

from gyrus_ingest.summaries.vocabulary import count_holders
from gyrus_shared.search.terms import terms_of
from tests.ingest.search.corpora import segment_of

WORDS = ["cache", "queue", "lock", "disk", "retry", "vendor", "night", "slow"]


@pytest.mark.parametrize("seed", range(5))
def test_each_live_file_counts_once_for_each_of_its_terms(seed):
    rng = random.Random(seed)

    def text():
        return "".join(f"{rng.choice(WORDS[: rng.randint(1, 8)])}\n" * 200 for _ in range(rng.randint(1, 4)))

    files = [(f"{rng.choice(WORDS)}/{number}.txt", text()) for number in range(8)]
    live = np.array([rng.random() < 0.6 for _ in files])
    expected = Counter(
        term for file, kept in zip(files, live, strict=True) if kept for term in {*terms_of(" ".join(file))}
    )
    terms, holders = count_holders(segment_of(files), live)
    assert dict(zip(terms.tolist(), holders.tolist(), strict=True)) == expected
