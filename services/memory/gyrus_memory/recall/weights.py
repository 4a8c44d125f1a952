"""What each signal adds to a note's merit. A point of merit multiplies the odds that it is the answer by about e."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Weights:
    words: float = 5.0  # BM25, as a share of the best note's
    meaning: float = 5.0  # the cosine
    surroundings: float = 4.0  # the mean cosine of the note and those around it, which evens out the model's noise
    answer: float = 1.5  # the note before it asks something, in the query's words
    label: float = 2.0  # the query names its label, a tag or its key
    period: float = 5.0  # it was written in the period that the query names
    when: float = 2.0  # the query asks when, and it names a time
    substance: float = 4.0  # it says more than a few words
    question: float = -0.6  # it ends by asking
    context: float = 1.0  # scales what the notes around it lend

    graph: float = 3.0
    specialists: float = 0.5

    # Small beside `words` and `meaning`: these choose between notes that match about as well.
    strength: float = 0.8
    archived: float = -0.2
    stale: float = -2.0


WEIGHTS = Weights()
