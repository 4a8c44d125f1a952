"""Which passages a model is given, and how well a dry run predicts them."""

import random

import pytest

from gyrus_ingest.embedding.passages import wanted_passages
from gyrus_ingest.repos import estimates
from gyrus_shared.embedders.spaces import Space
from gyrus_shared.index.passages import passages_of
from gyrus_shared.providers import Provider
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import OUTPUT_KIND, Piece

HOSTED = Space("model", Provider("embedder", "voyage", "http://127.0.0.1", "model", 2, 0, priced=True))


def history(seed, files, versions):
    """Each version has one piece more than the last, or one changed."""
    rng = random.Random(seed)

    def piece():
        name = f"f{rng.getrandbits(40)}"
        text = "".join(f"    {name}({n})\n" for n in range(rng.choice([1, 3, 15, 90])))
        return rng.choice([Piece(text, name, "function", head=True)] * 6 + [Piece("\n"), Piece(text, kind=OUTPUT_KIND)])

    for file in range(files):
        pieces = [piece() for _ in range(6)]
        for version in range(versions):
            at = rng.randrange(len(pieces))
            pieces = [*pieces[:at], piece(), *pieces[at + rng.randrange(2) :]]
            yield Document.of(f"tests/test_{file}.py", str(version), None, pieces)


def described(passages):
    return {passage.digest() for passage in passages}


@pytest.mark.parametrize("seed", range(5))
def test_passing_over_repeated_runs_misses_no_passage(seed):
    documents = list(history(seed, 2, 20))
    assert wanted_passages(documents, HOSTED).keys() == described(p for each in documents for p in passages_of(each))


def test_a_sample_of_a_long_history_predicts_its_size(monkeypatch):
    documents = {(each.path, each.blob): each for each in history(0, 30, 20)}
    past = {(path, blob): str(int(blob) - 1) if int(blob) else None for path, blob in documents}
    tip = [file for file in documents if file[1] == "19"]

    def estimate():
        return estimates.estimate(None, HOSTED, tip, past, lambda files: [documents[file] for file in files])

    exact = estimate()
    assert (exact.passages, exact.sampled) == (len(wanted_passages(documents.values(), HOSTED)), False)
    monkeypatch.setattr(estimates, "SAMPLE", 200)
    sampled = estimate()
    assert (sampled.tip_passages, sampled.sampled) == (exact.tip_passages, True)
    assert (sampled.passages, sampled.cost) == pytest.approx((exact.passages, exact.tokens * 2 / 1e6), rel=0.15)
