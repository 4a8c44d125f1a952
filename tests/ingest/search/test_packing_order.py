"""A reply depends on the commit, and not on how its files were packed or in what order commits arrived."""

import random
import zlib

import numpy as np
import pytest

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_retrieve.ranking import best_passages
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.signals import Survey
from gyrus_shared.embedders.model import unit
from gyrus_shared.search.segment import Segment
from gyrus_shared.search.vectors import SegmentVectors
from tests.clients import Tenant
from tests.ingest.histories import RandomHistory
from tests.ingest.search.corpora import layer_of, segment_of
from tests.ingest.search.steps import compacted, without_times
from tests.retrieve.shop import SHOP

QUESTIONS = [
    "How is the discount of a coupon applied at checkout, and how is a barcode checked?",
    "subtotal at checkout",
    "smudged label stripes",
]
TWINS = {f"twins/{name}.py": f"def {name}():\n    return coupon\n" for name in "qwertyuiop"}  # their scores tie


class HashingEmbedder:
    def can_read(self, question):
        return True

    def embed_questions(self, texts):
        rows = [np.random.default_rng(zlib.crc32(text.encode())).normal(0.2, 1, 32) for text in texts]
        return unit(np.array(rows, np.float32).reshape(-1, 32))


def vectors_of(segment):
    """Every other passage of a file has one."""
    numbers, texts = [], []
    for file in range(len(segment.files)):
        for place, passage in list(enumerate(segment.document(file).passages()))[::2]:
            numbers.append(segment.passages.starts[file] + place)
            texts.append(passage.text)
    return SegmentVectors.of(np.array(numbers, np.int32), HashingEmbedder().embed_questions(texts))


def ranking(layers, question):
    corpus, query = Corpus(layers), Query.of(question, HashingEmbedder())
    vectors = CorpusVectors(corpus, [vectors_of(layer.segment) for layer in layers], None)
    candidates = best_passages.best_passages(Survey(corpus, vectors, query), query, 1500)
    return [(each.passage, each.score, each.how) for each in candidates]


@pytest.mark.parametrize("seed", range(12))
def test_the_ranking_is_the_same_however_the_files_are_packed(seed, monkeypatch):
    monkeypatch.setattr(best_passages, "SHORTLIST", 5)  # so that the shortlist leaves passages out
    rng, current = random.Random(seed), list((SHOP | TWINS).items())
    others = [(path, f"{text}\ncoupon = checkout(barcode)\n") for path, text in rng.choices(current, k=15)]
    files = rng.sample(current + others, len(current + others))
    cuts = sorted(rng.sample(range(1, len(files)), rng.randint(2, 6)))
    groups = [files[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
    layers = [layer_of(segment_of(group), [file in current for file in group]) for group in groups]
    merged = Segment.merged([layer.segment for layer in layers[:2]], [layer.live for layer in layers[:2]])

    for question in QUESTIONS:
        expected = ranking([layer_of(segment_of(current))], question)
        assert expected
        assert ranking(layers, question) == expected
        assert ranking([*layers[2:], layer_of(merged)], question) == expected


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(2, 8))])
def test_replies_are_the_same_whether_commits_came_one_by_one_or_all_at_once(stack, tenant, repo, seed):
    history = RandomHistory(repo, seed)
    for _ in range(8):
        history.grow(4)
        tenant.index(repo)
    repo.switch("main")
    tenant.index(repo)
    at_once = Tenant(stack)
    at_once.index(repo)

    def replies(client, commit):
        asked = [client.retrieve(question, at=commit) for question in ("Why is the total returned?", "name_3")]
        looked_up = client.get("/api/grep", pattern="return", at=commit), client.get("/api/symbol/run", at=commit)
        return [*map(without_times, asked), *looked_up]

    commits = repo.git("rev-list", "--all").split()
    commits = history.random.sample(commits, min(6, len(commits)))
    expected = {commit: replies(at_once, commit) for commit in sorted(commits)}
    assert any(reply[0]["evidence"] for reply in expected.values())
    assert {commit: replies(tenant, commit) for commit in commits} == expected
    compacted(tenant)
    assert {commit: replies(tenant, commit) for commit in commits} == expected
