"""A question becomes evidence: the whole pipeline, stage by stage."""

import threading
from functools import partial

from gyrus_retrieve.history.related import related_commits
from gyrus_retrieve.judged.search import judged
from gyrus_retrieve.lookups.context import Context
from gyrus_retrieve.meaning import meaning_of
from gyrus_retrieve.notes.related import related_notes
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.candidates import best_symbols
from gyrus_retrieve.ranking.corpus import corpus_at
from gyrus_retrieve.ranking.exact import exact_matches
from gyrus_retrieve.ranking.pool import best_passages
from gyrus_retrieve.readiness import index_warnings
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.database import transaction
from gyrus_shared.index.repos import find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.retrieve import HISTORY_SHARE, Retrieved, RetrieveRequest, text_size, why_empty
from gyrus_shared.messages.usage import with_totals

SPARE_CHARS = 60_000  # ranked beyond the budget: to replace repeats, to fill its last gaps, and for leads

# Held for the stages that only compute. numpy lets go of the interpreter at every step, and with more threads than
# this, handing it round costs a fifth of the throughput.
_COMPUTING = threading.Semaphore(2)


def retrieve(caller: Caller, request: RetrieveRequest) -> Retrieved:
    watch = Stopwatch()
    with watch.stage("load"), transaction(caller, read_only=True) as db:
        repo = find_repo(db, request.repo)
        commit = resolve(db, repo, request.at)
        since = resolve(db, repo, request.from_commit) if request.from_commit else None
        corpus = corpus_at(db, repo, commit)
        old = [] if commit == repo.tip else [Stage.OLD_VECTORS]
        warnings = index_warnings(db, repo, Stage.TIP, Stage.HISTORY, Stage.VECTORS, *old)
    meaning = meaning_of(caller, repo, corpus, request.question, watch)
    query, vectors = meaning.query, meaning.vectors
    with _COMPUTING, watch.stage("rank"):
        candidates = exact_matches(corpus, request.question, request.max_chars)
        candidates += best_passages(corpus, vectors, query, request.max_chars + SPARE_CHARS)
    ranked = judged(caller, request, repo, corpus, candidates, partial(best_passages, corpus, vectors, query), watch)
    with _COMPUTING, watch.stage("pack"):
        evidence, leads = pack(repo.name, ranked.candidates, request.max_chars)
    with watch.stage("history"), transaction(caller, read_only=True) as db:
        symbols = best_symbols(ranked.candidates)
        room = int(HISTORY_SHARE * request.max_chars)
        notes = related_notes(Context(db, repo, commit, warnings), evidence, room)
        room -= sum(map(text_size, notes))
        commits = related_commits(db, repo, commit, since, query.text, symbols, room, meaning.question)
    return Retrieved(
        question=request.question,
        commit=commit,
        commit_by_repo={repo.name: commit},
        profile=ranked.profile,
        evidence=evidence,
        commits=commits,
        notes=notes,
        leads=leads,
        warnings=[*warnings, *meaning.warnings, *ranked.warnings, *why_empty(evidence, leads, commits)],
        metrics=with_totals(watch.metrics() | meaning.metrics | ranked.metrics),
    )
