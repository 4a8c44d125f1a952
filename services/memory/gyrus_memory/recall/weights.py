"""What each signal adds to a note's merit. A point of merit multiplies the odds that it is the answer by about e."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    fusion: float = 2.0  # its reciprocal ranks by words and by meaning
    words: float = 5.0  # BM25, as a share of the best note's. Ranks alone cannot tell a close second from a distant one
    meaning: float = 4.0  # the cosine
    label: float = 2.0  # the query names its label, a tag or its key
    period: float = 4.0  # it was written in the period that the query names
    when: float = 1.5  # the query asks when, and it names a time
    substance: float = 2.0  # it says more than a few words
    question: float = -0.6  # it ends by asking
    context: float = 1.0  # scales what the notes around it lend to `words` and `meaning`

    graph: float = 3.0
    specialists: float = 0.5

    # Small beside `words` and `meaning`: these choose between notes that match about as well.
    strength: float = 0.8
    archived: float = -0.2
    stale: float = -2.0


WEIGHTS = Weights()
