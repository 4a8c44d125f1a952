"""A question becomes evidence: the whole pipeline, stage by stage."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from gyrus_retrieve.context import Context, Session
from gyrus_retrieve.history.precedents import precedents_at
from gyrus_retrieve.history.related import related_commits
from gyrus_retrieve.index.requesting import request_vectors_first
from gyrus_retrieve.judged.search import Ranked, judged
from gyrus_retrieve.marking import mark_matches
from gyrus_retrieve.meaning import Meaning, meaning_of
from gyrus_retrieve.notes.related import related_notes
from gyrus_retrieve.overview.tour import tour_for
from gyrus_retrieve.packing import pack
from gyrus_retrieve.ranking.best_passages import best_passages
from gyrus_retrieve.ranking.candidates import Candidate, best_symbols
from gyrus_retrieve.ranking.cutoff import least_score
from gyrus_retrieve.ranking.exact import exact_matches
from gyrus_retrieve.ranking.following import completed, followed
from gyrus_retrieve.ranking.missing_words import missing_words
from gyrus_retrieve.ranking.picks import with_picks
from gyrus_retrieve.ranking.signals import Survey
from gyrus_retrieve.ranking.tests_and_docs import tests_and_docs
from gyrus_retrieve.readiness import index_warnings, undone_jobs
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.index.repos import find_repo
from gyrus_shared.index.revisions import resolve, resolve_with_overlay
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import Stage
from gyrus_shared.messages.retrieve import (
    HISTORY_SHARE,
    NOT_ENGLISH,
    Fit,
    Retrieved,
    RetrieveRequest,
    fit_warnings,
    text_size,
)
from gyrus_shared.messages.usage import with_totals

SPARE_CHARS = 30_000  # ranked beyond the budget: to replace repeats, to fill its last gaps, and for leads
CHARS_PER_LEAD = 1000


class _Found(NamedTuple):
    ranked: Ranked
    fit: Fit = "good"
    missing: Sequence[str] = ()
    least_score: float = 0  # where the answer ends
    offered: Sequence[Candidate] = ()
    rarities: Mapping[int, float] = {}  # of the question's terms


def retrieve(caller: Caller, request: RetrieveRequest) -> Retrieved:
    watch = Stopwatch()
    with Session(caller) as session:
        with watch.stage("load"):
            repo = find_repo(session.db, request.repo)
            commit, overlay = resolve_with_overlay(session.db, repo, request.at)
            stages = [Stage.TIP, Stage.HISTORY, Stage.VECTORS] if commit == repo.tip else list(Stage)
            undone = undone_jobs(session.db, repo, *stages)
            warnings = index_warnings(repo, undone) + (overlay.warnings if overlay else [])
            context = Context(session, repo, commit, warnings, overlay=overlay)
            _ = context.corpus  # so that loading it counts for this stage
            since = resolve(context.db, repo, request.from_commit) if request.from_commit else None

        meaning = meaning_of(context, request.question, watch)

        with watch.stage("rank"):
            tour = tour_for(context, request.question, request.budget)
        found = _Found(Ranked(tour.candidates)) if tour else _search(context, request, meaning, watch)
        ranked = found.ranked

        with watch.stage("pack"):
            size = request.budget_for(found.fit)
            evidence, leads = pack(
                repo.name, ranked.candidates, size, request.max_leads, found.least_score, found.offered
            )
            mark_matches(evidence, found.rarities)
            context.mark_uncommitted([*evidence, *leads])

        with watch.stage("history"):
            symbols = best_symbols(ranked.candidates)
            room = int(HISTORY_SHARE * request.budget)
            notes = related_notes(context, evidence, meaning, room)
            room -= sum(map(text_size, notes))
            commits = []
            if not tour:
                text = meaning.query.text
                commits = related_commits(context.db, repo, commit, since, text, symbols, room, meaning.question)

    if any(job.stage == Stage.VECTORS and job.unfinished for job in undone):
        request_vectors_first(repo, [each.file for each in evidence] + [lead.file for lead in leads])

    reply = Retrieved(
        question=request.question,
        commit=commit,
        commit_by_repo={repo.name: commit},
        profile=ranked.profile,
        fit=found.fit,
        missing=list(found.missing),
        evidence=evidence,
        folders=tour.folders if tour else [],
        commits=commits,
        notes=notes,
        leads=leads,
        warnings=[*context.warnings, *meaning.warnings, *ranked.warnings],
        metrics=with_totals(watch.metrics() | meaning.metrics | ranked.metrics),
    )
    reply.warnings += fit_warnings(reply)
    return reply


def _search(context: Context, request: RetrieveRequest, meaning: Meaning, watch: Stopwatch) -> _Found:
    corpus, query, snapshot = context.corpus, meaning.query, context.snapshot
    assert snapshot
    with watch.stage("rank"):
        survey = Survey(corpus, meaning.vectors, query, precedents_at(context.db, context.repo, context.commit, query))
        exact = exact_matches(survey, request.question, request.budget)
        best = best_passages(survey, query, request.budget + max(SPARE_CHARS, CHARS_PER_LEAD * request.max_leads))
        least = 0 if request.fills_budget else least_score(best, query)
        candidates = [*exact, *best]
        if not query.report:  # its ranking has weighed the links already, for where a change would go
            candidates = (
                followed(corpus, snapshot.key, candidates, request.question) if snapshot.has_uses else candidates
            )
            candidates = completed(corpus, candidates)
        if picked := [lead for lead in request.picked if lead.repo == context.repo.name]:
            candidates = with_picks(corpus, candidates, picked, request.budget)
        lack = missing_words(survey, query)
        offered = list(tests_and_docs(survey, candidates)) if candidates else []
    ranked = judged(context, request, candidates, partial(best_passages, survey, query), watch)

    is_weak = lack.is_serious and not any(each.exact or each.chosen for each in ranked.candidates)
    fit: Fit = "none" if not candidates else "weak" if is_weak else "good"
    # Any question has plain words that the code lacks. They are worth naming only where they explain a poor fit.
    missing = [] if NOT_ENGLISH in meaning.warnings or exact else lack.identifiers if fit == "good" else lack.words
    return _Found(ranked, fit, missing, least, offered, survey.matches.subject_rarities())
