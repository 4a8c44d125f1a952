"""The notes whose text matches a question. One query finds the nearest, with the vector that the question has."""

from typing import NamedTuple

from gyrus_retrieve.context import Context
from gyrus_retrieve.meaning import Meaning, local_vector
from gyrus_shared.database import fetch_binary
from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of
from gyrus_shared.settings import settings
from gyrus_shared.tables.notes import CURRENT_SQL

MAX_MATCHES = 5
CANDIDATES = 30
LATEST = 10_000  # notes that are compared, which bounds a question's time. A recall searches them all
QUESTION_CHARS = 500

# A note matches if it is near in meaning, holds most of the question's words, or has some of each.
NEAR, FAIRLY_NEAR = 0.55, 0.35
MOST_WORDS, SOME_WORDS = 0.6, 0.3

# The unnamed scope: a named one keeps its notes apart.
_IN_REACH = f"""
    scope = '' AND {CURRENT_SQL} AND (
        repo_id IS NULL OR repo_id = ANY (%s::integer || ARRAY(SELECT id FROM removed_repos WHERE holder_id = %s))
    )
    ORDER BY created_at DESC LIMIT {LATEST}
"""
_BY_MEANING = f"""
    SELECT id, text, cosine FROM (
        SELECT id, text, words, CASE WHEN model = %s THEN -(embedding <#> (SELECT %s::real[]::halfvec)) END AS cosine
        FROM notes WHERE {_IN_REACH}
    ) latest
    WHERE cosine >= {FAIRLY_NEAR} OR words @@ (SELECT plainto_tsquery('english', %s))
    ORDER BY cosine DESC, id LIMIT {CANDIDATES}
"""
_BY_WORDS = f"""
    SELECT id, text, NULL FROM (SELECT id, text, words FROM notes WHERE {_IN_REACH}) latest,
        (SELECT replace(plainto_tsquery('english', %s)::text, ' & ', ' | ')::tsquery AS any_word OFFSET 0) question
    WHERE words @@ any_word ORDER BY ts_rank(words, any_word) DESC, id LIMIT {CANDIDATES}
"""


class _Candidate(NamedTuple):
    id: str
    cosine: float
    coverage: float  # the share of the question's words that it holds

    @property
    def matches(self) -> bool:
        has_some_of_each = self.cosine >= FAIRLY_NEAR and self.coverage >= SOME_WORDS
        return self.cosine >= NEAR or self.coverage >= MOST_WORDS or has_some_of_each


def notes_matching(context: Context, meaning: Meaning) -> list[str]:
    """Their ids, the best first."""
    query, repo_id = meaning.query, context.repo.id
    question = (query.report.title if query.report else query.text)[:QUESTION_CHARS]
    if not (terms := set(terms_of(question)) - FUNCTION_WORDS):
        return []
    if (vector := local_vector(context, meaning)) is None:
        rows = fetch_binary(context.db, _BY_WORDS, (repo_id, repo_id, question))
    else:
        parameters = settings().local_model, vector.tolist(), repo_id, repo_id, question
        rows = fetch_binary(context.db, _BY_MEANING, parameters)
    candidates = [
        _Candidate(note_id, cosine or 0.0, len(terms.intersection(terms_of(text))) / len(terms))
        for note_id, text, cosine in rows
    ]
    best_first = sorted(candidates, key=lambda each: -each.cosine - each.coverage)
    return [each.id for each in best_first if each.matches][:MAX_MATCHES]
