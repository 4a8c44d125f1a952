"""The ranking sees the same cosines whatever range a model's own lie in."""

import numpy as np
import pytest

from gyrus_retrieve.index.vectors import CorpusVectors
from gyrus_shared.embedders import calibration
from gyrus_shared.embedders.calibration_pairs import PASSAGES
from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.embedders.model import unit
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.search.vectors import SegmentVectors
from tests.ingest.search.corpora import corpus_of
from tests.standins.embedder import vector_of

YARDSTICK = len(PASSAGES)


def model(common, noise, seed=0):
    """Questions and their answers. `common` raises every cosine, and `noise` lowers those of the pairs."""
    rng = np.random.default_rng(seed)

    def directions(count):
        return unit(rng.normal(size=(count, 1024)).astype(np.float32))

    subjects, shared = directions(YARDSTICK + 200), directions(1)
    return [
        unit(unit(subjects + noise * directions(len(subjects))) + common * (shared + directions(1) / 3)) for _ in "qp"
    ]


@pytest.mark.parametrize(("common", "noise"), [(0, 0.5), (0.5, 1), (2, 0.5), (2, 2)])
def test_models_of_any_range_come_to_one_scale(common, noise):
    questions, passages = model(common, noise)
    scale = calibration.calibrate(questions[:YARDSTICK], passages[:YARDSTICK])
    corpus = corpus_of({f"{number:03}.txt": "one passage\n" for number in range(200)})
    stored = SegmentVectors.of(np.arange(200, dtype=np.int32), scale.passages(passages[YARDSTICK:]))
    vectors = CorpusVectors(corpus, [stored], scale)
    pairs = np.eye(200, dtype=bool)
    for cosines in vectors.cosines(scale.questions(questions[YARDSTICK:])):
        assert cosines[pairs].mean() == pytest.approx(calibration.GAP, abs=0.05)
        assert cosines[~pairs].mean() == pytest.approx(calibration.UNRELATED, abs=0.05)


def test_a_model_that_tells_nothing_apart_is_refused():
    class Constant:
        def embed_questions(self, texts):
            return unit(np.stack([vector_of("same")] * len(texts)))

        def embed_passages(self, passages):
            yield slice(None), self.embed_questions(passages)

    with pytest.raises(ModelUnavailable, match="cannot tell"):
        calibration.measure(Constant(), "constant")


def test_the_scale_is_that_of_the_default_model(configure, stack):
    configure(GYRUS_HOME=stack.home)  # where the run's copy of the model is
    assert calibration.calibrate(*calibration.measure(load_embedder(600), "default")) is None
