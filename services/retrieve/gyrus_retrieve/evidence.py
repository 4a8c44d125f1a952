"""A question becomes evidence: the whole pipeline, stage by stage."""

from functools import partial

from gyrus_retrieve.context import Context, Session
from gyrus_retrieve.history.related import related_commits
from gyrus_retrieve.index.requesting import request_vectors_first
from gyrus_retrieve.judged.search import Ranked, judged
from gyrus_retrieve.meaning import Meaning, meaning_of
from gyrus_retrieve.notes.related import related_notes
from gyrus_retrieve.overview.tour import tour_for
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.candidates import best_symbols
from gyrus_retrieve.ranking.exact import exact_matches
from gyrus_retrieve.ranking.picks import with_picks
from gyrus_retrieve.ranking.pool import best_passages
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.readiness import index_warnings, undone_jobs
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.index.repos import find_repo
from gyrus_shared.index.revisions import resolve
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.retrieve import HISTORY_SHARE, Retrieved, RetrieveRequest, text_size, why_empty
from gyrus_shared.messages.usage import with_totals

SPARE_CHARS = 30_000  # ranked beyond the budget: to replace repeats, to fill its last gaps, and for leads
CHARS_PER_LEAD = 1000


def retrieve(caller: Caller, request: RetrieveRequest) -> Retrieved:
    watch = Stopwatch()
    with Session(caller) as session:
        with watch.stage("load"):
            repo = find_repo(session.db, request.repo)
            commit = resolve(session.db, repo, request.at)
            stages = [Stage.TIP, Stage.HISTORY, Stage.VECTORS] if commit == repo.tip else list(Stage)
            undone = undone_jobs(session.db, repo, *stages)
            context = Context(session, repo, commit, index_warnings(repo, undone))
            _ = context.corpus  # so that loading it counts for this stage
            since = resolve(context.db, repo, request.from_commit) if request.from_commit else None

        meaning = meaning_of(context, request.question, watch)

        with watch.stage("rank"):
            tour = tour_for(context, request.question, request.max_chars)
        ranked = Ranked(tour.candidates) if tour else _ranked(context, request, meaning, watch)

        with watch.stage("pack"):
            evidence, leads = pack(repo.name, ranked.candidates, request.max_chars, request.max_leads)

        with watch.stage("history"):
            symbols = best_symbols(ranked.candidates)
            room = int(HISTORY_SHARE * request.max_chars)
            notes = related_notes(context, evidence, room)
            room -= sum(map(text_size, notes))
            commits = []
            if not tour:
                text = meaning.query.text
                commits = related_commits(context.db, repo, commit, since, text, symbols, room, meaning.question)

    if any(job.stage == Stage.VECTORS and job.unfinished for job in undone):
        request_vectors_first(repo, [each.file for each in evidence] + [lead.file for lead in leads])

    return Retrieved(
        question=request.question,
        commit=commit,
        commit_by_repo={repo.name: commit},
        profile=ranked.profile,
        evidence=evidence,
        folders=tour.folders if tour else [],
        commits=commits,
        notes=notes,
        leads=leads,
        warnings=[*context.warnings, *meaning.warnings, *ranked.warnings, *why_empty(evidence, leads, commits)],
        metrics=with_totals(watch.metrics() | meaning.metrics | ranked.metrics),
    )


def _ranked(context: Context, request: RetrieveRequest, meaning: Meaning, watch: Stopwatch) -> Ranked:
    with watch.stage("rank"):
        survey = Survey(context.corpus, meaning.vectors, meaning.query)
        candidates = exact_matches(survey, request.question, request.max_chars)
        spare = max(SPARE_CHARS, CHARS_PER_LEAD * request.max_leads)
        candidates += best_passages(survey, meaning.query, request.max_chars + spare)
        if picked := [lead for lead in request.picked if lead.repo == context.repo.name]:
            candidates = with_picks(context.corpus, candidates, picked, request.max_chars)
    return judged(context, request, candidates, partial(best_passages, survey, meaning.query), watch)
