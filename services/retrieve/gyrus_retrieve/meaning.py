"""Chooses the vector space in which a question is searched, and embeds the question for it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from prometheus_client import Counter

from gyrus_retrieve.cache import scraps
from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.ranking.vectors import NO_VECTORS, PassageVectors, QuestionVector, vectors_of
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.database import transaction
from gyrus_shared.embedders.hosted import WAITED_FOR, HostedEmbedder
from gyrus_shared.embedders.local import LocalEmbedder, load_embedder
from gyrus_shared.embedders.model import QuestionEmbedder, Vectors, check_dimensions
from gyrus_shared.embedders.spaces import Space, StoredSpace, best_first, usable_spaces, wanted_space
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.providers.errors import ModelUnavailable

SEARCHES = Counter("gyrus_retrieve_searches", "Questions, by the vectors that they were searched with", ["vectors"])

MODEL_WAIT_SECONDS = 8


@dataclass(frozen=True)
class Meaning:
    query: Query
    vectors: PassageVectors
    question: QuestionVector | None
    warnings: list[str]
    metrics: dict[str, float]


def meaning_of(caller: Caller, repo: Repo, corpus: Corpus, question: str, watch: Stopwatch) -> Meaning:
    """In the best space whose model answers. With none, the question is left to its words."""
    wanted, troubles = wanted_space(local_only=repo.scope.local_only or caller.local_only), list[str]()
    hosted = HostedEmbedder(wanted.provider, caller, WAITED_FOR) if wanted.provider else None
    with watch.stage("load"), transaction(caller, read_only=True) as db:
        spaces = best_first(usable_spaces(db, repo.id, wanted), wanted)
    for stored in spaces:
        with watch.stage("load"), transaction(caller, read_only=True) as db:
            vectors = vectors_of(db, repo, corpus, stored)
        if not len(vectors.passages):
            continue
        try:
            with watch.stage("embed"):
                embedder = hosted if hosted and stored.space.provider else _local(stored.space)
                query = Query.of(question, _InSpace(caller.tenant_id, stored, embedder))
        except ModelUnavailable as error:
            troubles.append(str(error))
            continue
        assert query.vectors is not None
        SEARCHES.labels("wanted" if stored.space == wanted else "other").inc()
        warnings = [] if stored.space == wanted else [_stand_in_warning(repo, stored, wanted, troubles)]
        return Meaning(query, vectors, QuestionVector(stored, query.vectors[0]), warnings, _metrics(hosted))
    SEARCHES.labels("none").inc()
    why = f". {' '.join(troubles)}" if troubles else f": {repo.name} has no vectors at this commit."
    return Meaning(Query.of(question, None), NO_VECTORS, None, [f"Answered by words alone{why}"], _metrics(hosted))


@dataclass(frozen=True)
class _InSpace:
    """Embeds a text once, however many repositories it is asked of."""

    tenant_id: int
    stored: StoredSpace
    embedder: QuestionEmbedder

    def can_read(self, question: str) -> bool:
        return self.embedder.can_read(question)

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        with scraps().turn((self.tenant_id, "question", self.stored.space.name, *texts)):
            vectors = self._embed(texts)
        check_dimensions(self.stored.space.model, vectors, self.stored.dimensions)
        return self.stored.calibration.questions(vectors) if self.stored.calibration else vectors

    def _embed(self, texts: Sequence[str]) -> Vectors:
        """Every question brings the descriptions of roles along, so texts are remembered one by one too."""
        keys = {text: (self.tenant_id, "text", self.stored.space.name, text) for text in texts}
        known = {text: scraps().get(key) for text, key in keys.items()}
        if missing := [text for text, vector in known.items() if vector is None]:
            embedded = self.embedder.embed_questions(missing)
            check_dimensions(self.stored.space.model, embedded, self.stored.dimensions)
            for text, vector in zip(missing, embedded, strict=True):
                known[text] = vector.copy()
                scraps().put(keys[text], known[text], vector.nbytes + 2 * len(text))
        return np.stack([known[text] for text in texts])


def _local(space: Space) -> LocalEmbedder:
    if embedder := load_embedder(MODEL_WAIT_SECONDS, space.model):
        return embedder
    raise ModelUnavailable("The embedding model is still being downloaded or loaded.")


def _stand_in_warning(repo: Repo, used: StoredSpace, wanted: Space, troubles: list[str]) -> str:
    stale = "" if used.tip == repo.tip else ", which may lack its latest changes,"
    why = " ".join(troubles) or "The new vectors are not complete yet."
    return f"{repo.name} was searched with the vectors of {used.space.model}{stale} instead of {wanted.model}. {why}"


def _metrics(hosted: HostedEmbedder | None) -> dict[str, float]:
    if not hosted:
        return {}
    spend = hosted.spend
    return {
        "embedder_calls": spend.calls,
        "embedder_tokens": spend.input_tokens,
        "embedder_cost": round(spend.cost, 10),
    }
