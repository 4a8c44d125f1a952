"""Puts any model's cosines on the scale of the default one, for which the ranking's weights were fitted.

One model gives unrelated texts a cosine near 0 and another near 0.8. Both are measured on the same few questions and
passages, and never on a repository, so the scale is the same in all of them.
"""

from dataclasses import dataclass

import numpy as np

from gyrus_shared.embedders.calibration_pairs import PASSAGES, QUESTIONS
from gyrus_shared.embedders.model import Embedder, Vectors, check_dimensions, unit
from gyrus_shared.providers.errors import ModelUnavailable

# The default model on the calibration pairs: the mean cosine of unrelated pairs, and how far matching pairs lie above
# that once the centres are taken out.
UNRELATED, GAP = 0.021, 0.386
SAME_MODEL_TOLERANCE = 0.015  # a model within this of both is the default one under another name
MIN_MARGIN = 0.001  # the least that matching pairs must score above unrelated ones; less is rounding
MAX_GAIN = 4  # past it, a model that hardly tells texts apart would only have its noise amplified


@dataclass(frozen=True)
class Calibration:
    centres: Vectors  # the mean vector of the questions, and that of the passages
    gain: float

    def questions(self, vectors: Vectors) -> Vectors:
        return unit(vectors - self.centres[0])

    def passages(self, vectors: Vectors) -> Vectors:
        return unit(vectors - self.centres[1])

    def cosines(self, plain: Vectors, centred: Vectors) -> tuple[Vectors, Vectors]:
        """Rescales cosines that were taken between the vectors from `questions` and `passages`."""
        return UNRELATED + (1 - UNRELATED) * self.gain * plain, self.gain * centred


def measure(embedder: Embedder, model: str) -> tuple[Vectors, Vectors]:
    """Embeds the calibration pairs, and returns the vectors of their questions and of their passages."""
    questions = embedder.embed_questions(QUESTIONS)
    passages = np.empty_like(questions)
    for batch, vectors in embedder.embed_passages(PASSAGES):
        check_dimensions(model, vectors, questions.shape[1])
        passages[batch] = vectors
    unrelated, gap = _levels(questions, passages)
    if gap <= 0 or (questions * passages).sum(axis=1).mean() < unrelated + MIN_MARGIN:
        raise ModelUnavailable(f"{model} cannot tell code that answers a question from code that does not.")
    return questions, passages


def calibrate(questions: Vectors, passages: Vectors) -> Calibration | None:
    """Returns None for a model that is already on the default one's scale."""
    unrelated, gap = _levels(questions, passages)
    if abs(unrelated - UNRELATED) < SAME_MODEL_TOLERANCE and abs(gap - GAP) < SAME_MODEL_TOLERANCE:
        return None
    return Calibration(np.stack([questions.mean(axis=0), passages.mean(axis=0)]), min(MAX_GAIN, GAP / gap))


def _levels(questions: Vectors, passages: Vectors) -> tuple[float, float]:
    """This model's values for `UNRELATED` and `GAP`."""
    matching = np.eye(len(questions), dtype=np.bool_)
    centred = unit(questions - questions.mean(axis=0)) @ unit(passages - passages.mean(axis=0)).T
    return float((questions @ passages.T)[~matching].mean()), float(centred[matching].mean())
