"""Postings and ragged arrays, with plain Python as the oracle."""

import random
from array import array
from collections import Counter

import numpy as np
import pytest

from gyrus_shared.search.arrays import Ragged, from_buffer, to_bytes
from gyrus_shared.search.bm25 import best_first
from gyrus_shared.search.postings import Postings


def random_texts(rng):
    return [
        [rng.choice([0, 2**32 - 1, *range(90)]) for _ in range(rng.randint(0, 30))] for _ in range(rng.randint(0, 9))
    ]


def postings_of(texts):
    return Postings.of(Ragged.of_buffers([array("I", terms) for terms in texts], np.uint32))


@pytest.mark.parametrize("seed", range(30))
def test_merged_postings_hold_the_terms_of_the_texts_that_were_kept(seed):
    rng = random.Random(seed)
    parts = [random_texts(rng) for _ in range(rng.randint(1, 4))]
    masks = [np.array([rng.random() < 0.6 for _ in texts], bool) for texts in parts]
    kept = [
        text for texts, mask in zip(parts, masks, strict=True) for text, keep in zip(texts, mask, strict=True) if keep
    ]
    merged = from_buffer(Postings, to_bytes(Postings.merged([postings_of(texts) for texts in parts], masks)))

    wanted = rng.sample([2**32 - 1, *range(100)], rng.choice([3, 100]))
    expected = [
        (place, number, Counter(text)[term])
        for place, term in enumerate(wanted)
        for number, text in enumerate(kept)
        if term in text
    ]
    assert list(zip(*(column.tolist() for column in merged.find(wanted)), strict=True)) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_ragged_array_keeps_the_rows_that_are_chosen(seed):
    rng = random.Random(seed)
    texts = ["é" * rng.randint(0, 3) + str(number) * rng.randint(0, 1) for number in range(rng.randint(0, 12))]
    mask = np.array([rng.random() < 0.5 for _ in texts], bool)
    chosen = Ragged.of_buffers([text.encode() for text in texts]).only(mask)
    assert chosen.strings() == [text for text, keep in zip(texts, mask, strict=True) if keep]


@pytest.mark.parametrize("seed", range(20))
def test_ties_go_to_the_earlier_place(seed):
    rng = random.Random(seed)
    count, highest = rng.choice([40, 4000]), rng.choice([3, 300])
    scores, limit = [rng.randint(0, highest) for _ in range(count)], rng.randint(1, 45)
    expected = sorted(range(count), key=lambda place: -scores[place])[:limit]
    assert best_first(np.array(scores, np.float32), limit).tolist() == expected
