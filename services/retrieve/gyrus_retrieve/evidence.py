"""A question becomes evidence: the whole pipeline, stage by stage."""

from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.corpus import corpus_at
from gyrus_retrieve.ranking.fusion import rank
from gyrus_retrieve.ranking.vectors import vectors_of
from gyrus_retrieve.readiness import index_warnings
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.database import transaction
from gyrus_shared.embedder import ModelUnavailable, Vectors, load_embedder
from gyrus_shared.index.repos import find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.retrieve import Retrieved, RetrieveRequest
from gyrus_shared.words import as_words

MODEL_WAIT_SECONDS = 8


def retrieve(caller: Caller, request: RetrieveRequest) -> Retrieved:
    watch = Stopwatch()
    with watch.stage("load"), transaction(caller.tenant_id, read_only=True) as db:
        repo = find_repo(db, request.repo)
        commit = resolve(db, repo, request.at)
        corpus = corpus_at(db, repo, commit)
        vectors = vectors_of(db, repo, corpus)
        old = [] if commit == repo.tip else [Stage.OLD_VECTORS]
        warnings = index_warnings(db, repo, Stage.TIP, Stage.HISTORY, Stage.VECTORS, *old)
    with watch.stage("embed"):
        question_vector = None
        if len(vectors.passages):
            question_vector = _embed(request.question, warnings)
        elif corpus.passages:
            warnings.append(f"Answered by words alone: {repo.name} has no vectors at this commit.")
    with watch.stage("rank"):
        ranking = rank(corpus, request.question, vectors, question_vector)
    with watch.stage("pack"):
        evidence, leads = pack(corpus, ranking, request.max_chars)
    if not evidence:
        warnings.append("No match fits in max_chars; see the leads." if leads else "Nothing matches the question.")
    return Retrieved(
        question=request.question,
        commit=commit,
        evidence=evidence,
        leads=leads,
        warnings=warnings,
        metrics=watch.metrics(),
    )


def _embed(question: str, warnings: list[str]) -> Vectors | None:
    try:
        if embedder := load_embedder(MODEL_WAIT_SECONDS):
            return embedder.embed(as_words(question))
        warnings.append("Answered by words alone: the embedding model is still being downloaded.")
    except ModelUnavailable as error:
        warnings.append(f"Answered by words alone. {error}")
    return None
