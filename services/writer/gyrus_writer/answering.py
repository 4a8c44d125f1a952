"""Evidence becomes a checked answer: the whole pipeline, stage by stage."""

import asyncio
import time
from dataclasses import dataclass, field

from prometheus_client import Counter, Histogram

from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.writer import (
    LONGEST_ANSWER_SECONDS,
    Outcome,
    WriteRequest,
    Written,
    context_of,
    labelled,
    longest_answer,
)
from gyrus_shared.observability import SECONDS_BUCKETS
from gyrus_shared.outbound.errors import ErrorKind
from gyrus_shared.providers import Provider
from gyrus_shared.providers.caps import cap_objection, holding
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.local_only import withheld_repos
from gyrus_shared.queueing.worker import Listener
from gyrus_writer.audience import Audience, ListenerLeft
from gyrus_writer.checking import check
from gyrus_writer.completion import Completion
from gyrus_writer.endings import EMPTY, ENDINGS, log_failure
from gyrus_writer.prompt import Prompt, build_prompt, fit
from gyrus_writer.sources import CitableSources, repos_of, sources_of
from gyrus_writer.spending import record_spend

ANSWERS = Counter("gyrus_writer_answers", "Questions put to the writer", ["outcome"])
CLAIMS = Counter("gyrus_writer_failed_claims", "Citations and quotations that failed the check", ["kind"])
FIRST_TOKEN = Histogram("gyrus_writer_first_token_seconds", "Time to a model's first token", buckets=SECONDS_BUCKETS)
SPEED = Histogram("gyrus_writer_tokens_per_second", "A model's speed", buckets=(5, 10, 20, 40, 80, 160, 320, 640))

SHORTEST_ANSWER_TOKENS = 200  # a cap that pays for fewer pays for no useful answer


def write(provider: Provider, caller: Caller, request: WriteRequest, listener: Listener) -> Written:
    withheld = withheld_repos(caller, repos_of(request.retrieved))
    sources = sources_of(request.retrieved, withheld)
    warnings = [f"{name} is local-only, so none of it was sent to the writer." for name in sorted(withheld)]
    audience = Audience(listener)
    draft = Draft(request, sources, Completion(provider, caller.tenant_id, audience.tell))
    with holding(caller, provider.cost(draft.prompt.tokens, draft.max_tokens), LONGEST_ANSWER_SECONDS) as left:
        if reason := _reason_to_skip(draft, left):
            return _counted(labelled(Written(outcome=Outcome.SKIPPED, warnings=warnings), reason))
        started = time.perf_counter()
        try:
            outcome, reason = asyncio.run(audience.while_present(draft.write(left)))
        except ListenerLeft:
            ANSWERS.labels("abandoned").inc()
            return labelled(Written(outcome=Outcome.FAILED), "The writer lost touch with the gateway.")
        finally:
            warnings += record_spend(caller, draft.completion)
    metrics = _metrics(draft.completion, started)

    started = time.perf_counter()
    audience.enter("checking")
    answer, citations, unverified = check(draft.completion.text.rstrip(), draft.shown)
    written = Written(
        answer=answer or None,
        outcome=outcome,
        writer=provider.model,
        citations=citations,
        unverified=unverified,
        metrics=metrics | {"check_secs": round(time.perf_counter() - started, 4)},
    )
    written.warnings = [*warnings, *_caveats(written, draft)]
    return _counted(labelled(written, reason) if reason else written)


@dataclass
class Draft:
    """An answer being written, from as much of the evidence as the model can take."""

    request: WriteRequest
    sources: CitableSources
    completion: Completion
    shown: CitableSources = field(init=False)
    prompt: Prompt = field(init=False)
    max_tokens: int = field(init=False)

    def __post_init__(self) -> None:
        self._fit_into(context_of(self.completion.provider))

    async def write(self, dollars: float) -> tuple[Outcome, str | None]:
        """How it ended and, unless it is complete, why."""
        try:
            async with asyncio.timeout(LONGEST_ANSWER_SECONDS):
                outcome = await self._complete(dollars)
        except ModelUnavailable as error:
            log_failure(error)
            return Outcome.FAILED, str(error)
        except TimeoutError:
            return Outcome.CUT_OFF, f"The model was still writing after {LONGEST_ANSWER_SECONDS} s."
        if outcome is Outcome.COMPLETE and not self.completion.text.strip():
            return Outcome.FAILED, EMPTY
        if outcome is Outcome.CUT_OFF and self._affordable_tokens(dollars) < self.max_tokens:
            return outcome, "The monthly spending cap left too little for a longer answer; `gyrus usage` shows it."
        return outcome, ENDINGS.get(outcome)

    def _affordable_tokens(self, dollars: float) -> int:
        provider = self.completion.provider
        if provider.cost(self.prompt.tokens, self.max_tokens) <= dollars:
            return self.max_tokens
        return int((dollars - provider.cost(self.prompt.tokens)) / provider.cost(0, 1))

    async def _complete(self, dollars: float) -> Outcome:
        while True:
            try:
                return await self.completion.run(self.prompt, self._affordable_tokens(dollars), dollars)
            except ModelUnavailable as error:
                if error.kind is not ErrorKind.TOO_LARGE or self.completion.first_token_at:
                    raise
                shown = self.shown
                self._fit_into((self.prompt.tokens + self.max_tokens) * 2 // 3)
                if not self.shown:
                    self.shown = shown
                    raise

    def _fit_into(self, context: int) -> None:
        question, style = self.request.retrieved.question, self.request.style
        self.max_tokens = longest_answer(context)
        self.shown = fit(question, self.sources, style, context - self.max_tokens)
        self.prompt = build_prompt(question, self.shown, style)


def _reason_to_skip(draft: Draft, left: float) -> str | None:
    if not draft.sources:
        return "There is no evidence that the writer could be given."
    if not draft.shown:
        return "The model's context is too small for this question and any evidence (GYRUS_WRITER_CONTEXT)."
    provider = draft.completion.provider
    objection = cap_objection(provider, left, provider.cost(draft.prompt.tokens, SHORTEST_ANSWER_TOKENS))
    return objection.explanation if objection else None


def _metrics(completion: Completion, started: float) -> dict[str, float]:
    spend, first, last = completion.spend, completion.first_token_at, completion.last_token_at
    metrics = {
        "writer_secs": round(time.perf_counter() - started, 4),
        "writer_calls": spend.calls,
        "writer_input_tokens": spend.input_tokens,
        "writer_output_tokens": spend.output_tokens,
        "writer_tokens": spend.input_tokens + spend.output_tokens,
        "writer_tokens_estimated": int(completion.estimated),
    }
    if completion.provider.priced or spend.cost:  # an unknown cost is not 0
        metrics["writer_cost"] = round(spend.cost, 8)
    if first and last:
        FIRST_TOKEN.observe(first - started)
        metrics["writer_first_token_secs"] = round(first - started, 4)
        if last > first:
            SPEED.observe(speed := spend.output_tokens / (last - first))
            metrics["writer_tokens_per_sec"] = round(speed, 1)
    return metrics


def _caveats(written: Written, draft: Draft) -> list[str]:
    caveats = []
    if written.answer and draft.shown != draft.sources:
        whole = sum(excerpt == draft.sources.excerpts[number] for number, excerpt in draft.shown.excerpts.items())
        seen = f"{whole} of {len(draft.sources.excerpts)} excerpts in full"
        if draft.sources.commits:
            seen += f" and {len(draft.shown.commits)} of {len(draft.sources.commits)} commits"
        caveats.append(f"The evidence was too large for the model's context: it saw {seen}.")
    miscited = sum(bool(citation.problem) for citation in written.citations)
    CLAIMS.labels("citation").inc(miscited)
    CLAIMS.labels("quotation").inc(len(written.unverified))
    if failed := miscited + len(written.unverified):
        caveats.append(f"{failed} of the answer's citations and quotations failed the check against the evidence.")
    if written.outcome is Outcome.COMPLETE and not written.citations:
        caveats.append("The answer cites no evidence.")
    return caveats


def _counted(written: Written) -> Written:
    ANSWERS.labels(written.outcome).inc()
    return written
