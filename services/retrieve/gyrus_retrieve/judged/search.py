"""From the local ranking to the judged one: the whole pipeline, round by round."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import chain

from prometheus_client import Counter

from gyrus_retrieve.context import Context
from gyrus_retrieve.judged.findings import Findings
from gyrus_retrieve.judged.links import JudgedLinks
from gyrus_retrieve.judged.pending_questions import PendingQuestions
from gyrus_retrieve.judged.plans import PLANS, JudgePlan
from gyrus_retrieve.judged.rounds import RoundKind, Rounds
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.stopwatch import Stopwatch
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.retrieve import Profile, RetrieveRequest, profile_or_default
from gyrus_shared.providers import Provider, provider
from gyrus_shared.providers.usage import remaining_budget
from gyrus_shared.slots import Slots

OUTCOMES = Counter("gyrus_retrieve_judged", "Questions with a judged profile, by how much was judged", ["outcome"])

_COUNTS = ("rounds", "calls", "tokens", "cost", "cache_hits", "questions", "unjudged")
_NO_SLOT = "too many other questions are waiting for the judge"

SLOTS = Slots(8, per_tenant=6)  # for questions that wait for the judge


@dataclass(frozen=True)
class Ranked:
    candidates: Sequence[Candidate]
    profile: Profile = "local"  # unless some answer of the judge's counted
    warnings: list[str] = field(default_factory=list)
    metrics: dict[str, float] = field(default_factory=lambda: {f"judge_{name}": 0 for name in _COUNTS})


def judged(
    context: Context,
    request: RetrieveRequest,
    local: Sequence[Candidate],
    widen: Callable[[int], Sequence[Candidate]],
    watch: Stopwatch,
) -> Ranked:
    """`widen` gives that many characters of the local ranking."""
    caller, repo = context.session.caller, context.repo
    profile, judge = profile_or_default(request.profile), provider("judge")
    if profile == "local":
        return Ranked(local)
    if not judge:
        return _unjudged(repo, local, f"{Reason.OFF.explanation} (GYRUS_JUDGE)")
    if repo.scope.local_only or caller.local_only:
        return _unjudged(repo, local, Reason.LOCAL_ONLY.explanation)
    context.session.release()
    if remaining_budget(caller) <= 0:
        return _unjudged(repo, local, Reason.MONTHLY_CAP.explanation)
    if not local:
        return Ranked(local)

    plan, findings = PLANS[profile].shared(request.judged_repos), Findings()
    exact, inexact = [each for each in local if each.exact], [each for each in local if not each.exact]
    with SLOTS.if_free(caller.tenant_id) as has_slot:
        if not has_slot:
            return _unjudged(repo, local, _NO_SLOT)
        with watch.stage("pool"):
            links = JudgedLinks(context.graph)
            pending = PendingQuestions(context.corpus, links, findings, exact, widen(plan.shortlist_chars))
        rounds = Rounds(caller, repo.name, request.question, plan, judge)
        finished = _hold_rounds(plan, rounds, pending, findings, watch)

    ranking = findings.ranking(inexact, request.budget - sum(len(each.passage.text) for each in exact))
    warnings = _shortfalls(repo, rounds, judged_any=bool(findings.readings))
    if not finished:
        warnings.append(f"In {repo.name}, the judge had time for {rounds.count} of {len(plan.rounds)} rounds.")
    OUTCOMES.labels("all" if not warnings else "part" if findings.readings else "none").inc()
    return Ranked([*exact, *ranking], profile if findings.readings else "local", warnings, _metrics(rounds, judge))


def _hold_rounds(
    plan: JudgePlan, rounds: Rounds, pending: PendingQuestions, findings: Findings, watch: Stopwatch
) -> bool:
    """The wide round, then hops while they lead anywhere. False if time ran out first.

    A round also carries the choices of links for the next, and the checks for copies among what the last accepted.
    """
    for number in range(len(plan.rounds)):
        with watch.stage("follow" if number else "pool"):
            parents = pending.parents(plan.parents)
            reads = pending.linked(parents, rounds.has_time) if number else pending.shortlist()
            choices = pending.choices(parents if number + 1 < len(plan.rounds) else ())
            asks = rounds.fitting(reads, chain(pending.copies(), choices))
        if not rounds.has_time():
            return False
        if all(ask.kind is RoundKind.NEXT for ask in asks):  # nothing is left to choose from
            break
        pending.note(asks)
        with watch.stage("judge"):
            findings.record(rounds.put(asks))
        if rounds.halted or not findings.readings:
            break
    return True


def _unjudged(repo: Repo, local: Sequence[Candidate], cause: str) -> Ranked:
    OUTCOMES.labels("none").inc()
    return Ranked(local, warnings=[_nothing_judged(repo, cause)])


def _nothing_judged(repo: Repo, cause: str) -> str:
    return f"Nothing in {repo.name} was judged, so the local ranking stands: {cause}."


def _shortfalls(repo: Repo, rounds: Rounds, *, judged_any: bool) -> list[str]:
    """A warning for each cause."""
    missed = defaultdict(list)
    for (cause, kind), count in rounds.unjudged.items():
        missed[cause].append(f"{count:,} of {rounds.asked[kind]:,} {kind.value}")
    if not judged_any:
        return [_nothing_judged(repo, cause) for cause in missed]
    return [
        f"In {repo.name}, {' and '.join(counts)} went unjudged, and the local ranking stands for those: {cause}."
        for cause, counts in missed.items()
    ]


def _metrics(rounds: Rounds, judge: Provider) -> dict[str, float]:
    spend, asked, unjudged = rounds.spend, rounds.asked.total(), rounds.unjudged.total()
    counts = rounds.count, spend.calls, spend.input_tokens, round(spend.cost, 8), rounds.cache_hits, asked, unjudged
    metrics = {f"judge_{name}": float(count) for name, count in zip(_COUNTS, counts, strict=True)}
    if spend.input_tokens and not (judge.priced or spend.cost):
        del metrics["judge_cost"]  # an unknown cost is not 0
    return metrics
