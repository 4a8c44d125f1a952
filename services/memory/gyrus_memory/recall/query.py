"""A query, read once."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import compress
from typing import Self

from gyrus_memory.notes.embedding import LOAD_SECONDS
from gyrus_memory.recall.dates import Period, asks_when, period_in, without_dates
from gyrus_memory.terms import content_terms
from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.embedders.model import Vectors
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.source.words import as_words

MAX_TERMS = 128
LAST_LATIN = "\u024f"
# With these alone, as in "what did we learn yesterday", a query asks for whatever was written then.
_ANY_TOPIC = frozenset(
    content_terms("""learn learnt happen note write wrote written save record remember find found out discover decide
    decision work change new news anything everything all any show list tell summarise summarize team during""")
)


@dataclass(frozen=True)
class Query:
    text: str
    terms: tuple[int, ...]
    vector: Vectors | None = None  # None where the model cannot read the query, or is not there
    period: Period | None = None
    asks_when: bool = False
    warnings: tuple[str, ...] = ()

    def asked_at(self, now: datetime) -> Self:
        """With the period that it names, which may be "last week". If it names no topic, its words are dropped."""
        period = period_in(self.text, now)
        if period and _ANY_TOPIC.issuperset(content_terms(without_dates(self.text))):
            return replace(self, period=period, terms=(), vector=None)
        return replace(self, period=period)

    @property
    def is_date_alone(self) -> bool:
        return self.period is not None and not self.terms and self.vector is None


def read_query(text: str) -> Query:
    terms, warnings = tuple(dict.fromkeys(content_terms(text))), []
    if len(terms) > MAX_TERMS:
        warnings.append(f"Only the query's first {MAX_TERMS} distinct words were searched for.")
    try:
        vector = _vector_of(text)
    except ModelUnavailable as error:
        vector = None
        warnings.append(f"Notes were matched by their words alone. {error}")
    return Query(text, terms[:MAX_TERMS], vector, asks_when=asks_when(text), warnings=tuple(warnings))


def _vector_of(text: str) -> Vectors | None:
    embedder = load_embedder(LOAD_SECONDS)
    if embedder is None:
        raise ModelUnavailable("The embedding model is still loading.")
    return embedder.embed_questions([text])[0] if _is_prose(text) and embedder.can_read(text) else None


def _is_prose(text: str) -> bool:
    """To a model trained on English, any two codes, or any two texts in another script, mean much the same."""
    words = as_words(text).split()
    is_plain = [len(word) > 1 and word.isalpha() and max(word) <= LAST_LATIN for word in words]
    return 2 * sum(len(word) for word in compress(words, is_plain)) > sum(map(len, words))
