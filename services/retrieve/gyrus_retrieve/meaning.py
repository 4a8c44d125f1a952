"""Chooses the vector space in which a question is searched, and embeds the question for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from prometheus_client import Counter

from gyrus_retrieve.caches import Key, WorkerCache
from gyrus_retrieve.context import Context, Session
from gyrus_retrieve.index.loading import vectors_of
from gyrus_retrieve.index.vectors import CorpusVectors, QuestionVector
from gyrus_retrieve.language import is_foreign
from gyrus_retrieve.ranking.query import Query
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.embedders.hosted import WAITED_FOR, HostedEmbedder
from gyrus_shared.embedders.local import LocalEmbedder, load_embedder
from gyrus_shared.embedders.model import QuestionEmbedder, Vectors, check_dimensions
from gyrus_shared.embedders.spaces import Space, StoredSpace, best_first, usable_spaces, wanted_space
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.retrieve import NOT_ENGLISH
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.settings import settings

SEARCHES = Counter("gyrus_retrieve_searches", "Questions, by the vectors that they were searched with", ["vectors"])

MODEL_WAIT_SECONDS = 8


_embedded = WorkerCache[Vectors]("question", 4096)


@dataclass(frozen=True)
class Meaning:
    query: Query
    vectors: CorpusVectors | None
    question: QuestionVector | None
    warnings: list[str]
    metrics: dict[str, float]


def meaning_of(context: Context, question: str, watch: Stopwatch) -> Meaning:
    """In the best space whose model answers. With none, the question is left to its words."""
    repo, caller = context.repo, context.session.caller
    wanted, troubles = wanted_space(local_only=repo.scope.local_only or caller.local_only), list[str]()
    hosted = HostedEmbedder(wanted.provider, caller, WAITED_FOR) if wanted.provider else None
    with watch.stage("load"):
        spaces = best_first(usable_spaces(context.db, repo.id, wanted), wanted)
    for stored in spaces:
        with watch.stage("load"):
            assert context.snapshot
            vectors = vectors_of(context.db, context.snapshot, context.corpus, stored)
        if not vectors:
            continue
        try:
            with watch.stage("embed"):
                embedder: QuestionEmbedder
                if hosted and stored.space.provider:
                    context.session.release()
                    embedder = hosted
                else:
                    embedder = _local(context.session, stored.space)
                query = Query.of(question, _InSpace(caller.tenant_id, stored, embedder))
        except ModelUnavailable as error:
            troubles.append(str(error))
            continue
        assert query.vectors is not None
        vector = QuestionVector(stored, query.vectors[0])
        SEARCHES.labels("wanted" if stored.space == wanted else "other").inc()
        warnings = [] if stored.space == wanted else [_stand_in_warning(repo, stored, wanted, troubles)]
        if not stored.space.provider and is_foreign(question):
            query = replace(query, legible=False)
            warnings.append(NOT_ENGLISH)
        return Meaning(query, vectors, vector, warnings, _metrics(hosted))
    SEARCHES.labels("none").inc()
    why = f". {' '.join(troubles)}" if troubles else f": {repo.name} has no vectors at this commit."
    return Meaning(Query.of(question, None), None, None, [f"Answered by words alone{why}"], _metrics(hosted))


def question_in(session: Session, stored: StoredSpace, question: str) -> tuple[Vectors | None, dict[str, float]]:
    """Its vector, unless the model cannot read it, and the metrics of a provider."""
    caller, space = session.caller, stored.space
    if hosted := HostedEmbedder(space.provider, caller, WAITED_FOR) if space.provider else None:
        session.release()
    embedder = _InSpace(caller.tenant_id, stored, hosted or _local(session, space))
    vector = embedder.embed_questions([question])[0] if embedder.can_read(question) else None
    return vector, _metrics(hosted)


def local_vector(context: Context, meaning: Meaning) -> Vectors | None:
    """The question as the local model embeds it, which is how notes are embedded. None if it was not used."""
    if not (meaning.question and meaning.query.legible):
        return None
    space, query = meaning.question.stored.space, meaning.query
    if space.provider or space.model != settings().local_model:
        return None
    text = query.report.title if query.report else query.text
    return _embedded.get(_question_key(context.session.caller.tenant_id, space, text))


def _question_key(tenant_id: int, space: Space, *texts: str | None) -> Key:
    return tenant_id, None, space.name, *texts


@dataclass(frozen=True)
class _InSpace:
    """Embeds a text once, however many repositories it is asked of."""

    tenant_id: int
    stored: StoredSpace
    embedder: QuestionEmbedder

    def can_read(self, question: str) -> bool:
        return self.embedder.can_read(question)

    def embed_questions(self, texts: Sequence[str]) -> Vectors:
        vectors = _embedded.get_or_make(self._key(*texts, None), lambda: self._embed(texts))
        check_dimensions(self.stored.space.model, vectors, self.stored.dimensions)
        return self.stored.calibration.questions(vectors) if self.stored.calibration else vectors

    def _embed(self, texts: Sequence[str]) -> Vectors:
        """Every question brings the descriptions of roles along, so texts are remembered one by one too."""
        known = {text: vector for text in texts if (vector := _embedded.get(self._key(text))) is not None}
        if missing := [text for text in dict.fromkeys(texts) if text not in known]:
            embedded = self.embedder.embed_questions(missing)
            check_dimensions(self.stored.space.model, embedded, self.stored.dimensions)
            for text, vector in zip(missing, embedded, strict=True):
                known[text] = _embedded.put(self._key(text), vector.copy())
        return np.stack([known[text] for text in texts])

    def _key(self, *texts: str | None) -> Key:
        return _question_key(self.tenant_id, self.stored.space, *texts)


def _local(session: Session, space: Space) -> LocalEmbedder:
    if embedder := load_embedder(0, space.model):
        return embedder
    session.release()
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
