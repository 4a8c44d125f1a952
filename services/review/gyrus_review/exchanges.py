"""Every call to a model goes through here: money is reserved and what is shown is stored first, the answer after."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, exists, insert, select, text

from gyrus_review import failures, metrics
from gyrus_review.failures import OVER_CAP, FailureKind, Halted, ModelFailure
from gyrus_review.lost_calls import charge_for, receipt_of
from gyrus_review.report_job import ReportJob
from gyrus_review.tables import report_exchanges, reports
from gyrus_review.wording import parse_reply
from gyrus_shared.database import among
from gyrus_shared.errors import Busy, GyrusError, Unavailable
from gyrus_shared.messages.judge import JUDGE, LONGEST_CALL_SECONDS, Content, Judged, JudgeRequest, Noul, Priority
from gyrus_shared.messages.reasons import Reason
from gyrus_shared.messages.review import Purpose, Reviewer, Status
from gyrus_shared.messages.usage import Spend
from gyrus_shared.messages.writer import COMPLETE, Block, CompleteRequest, context_of, longest_answer
from gyrus_shared.providers import Provider, provider
from gyrus_shared.providers.tokens import estimate_tokens
from gyrus_shared.queueing import calling, queues

Parsed = TypeVar("Parsed", bound=BaseModel)

REQUEST_TOKENS = 300  # what the judge's provider adds to each request

_COPY = """
    INSERT INTO report_exchanges (repo_id, report_id, subject, purpose, key, model, shown, answer, reused, created_at)
    SELECT repo_id, :report, subject, purpose, key, model, shown, answer, true, created_at FROM report_exchanges
    WHERE repo_id = :repo AND report_id = :source AND subject = :subject AND key = :key
        AND answer IS NOT NULL AND error IS NULL
    ORDER BY id
"""


@dataclass(frozen=True)
class ExchangeKey:
    """What an exchange is about, and the key under which its answer may be reused."""

    subject: str
    key: str


@dataclass(frozen=True)
class JudgeAnswers:
    answers: dict[str, float]
    failure: ModelFailure | None  # the worst among the questions that have no answer


def model_for(role: Reviewer) -> Provider:
    if not (found := provider(role)):
        raise Halted(Status.FAILED, f"The report needs a {role}, and GYRUS_{role.upper()} is no longer set.")
    if found.lacks_price:
        raise Halted(Status.FAILED, found.price_advice)
    return found


def answered(
    db: Connection, repo_id: int, purpose: Purpose, keys: Sequence[ExchangeKey], member_id: int | None = None
) -> dict[ExchangeKey, Any]:
    """The newest usable exchange on each subject.

    Reports on other members' overlays are left out, since what their models were shown may reveal uncommitted code.
    """
    row = report_exchanges.c
    private = reports.c.overlay_id.is_not(None), reports.c.member_id.is_distinct_from(member_id)
    query = select(row.subject, row.key, row.report_id, row.answer).where(
        row.repo_id == repo_id,
        among(row.subject, [key.subject for key in keys]),
        row.purpose == purpose,
        row.answer.is_not(None),
        row.error.is_(None),
        ~exists().where(reports.c.id == row.report_id, *private),
    )
    found = {ExchangeKey(each.subject, each.key): each for each in db.execute(query.order_by(row.id))}
    return {key: found[key] for key in keys if key in found}


def recall(job: ReportJob, purpose: Purpose, keys: Sequence[ExchangeKey]) -> dict[ExchangeKey, Any]:
    """Answers that are paid for already. Their evidence is copied, since the other report may be deleted."""
    with job.transaction() as db:
        found = answered(db, job.repo.id, purpose, keys, job.caller.member_id)
        copies = [
            {"repo": job.repo.id, "report": job.report.id, "source": row.report_id, **vars(key)}
            for key, row in found.items()
            if row.report_id != job.report.id
        ]
        if copies:
            db.execute(text(_COPY), copies)
    metrics.EXCHANGES.labels(purpose, "reused").inc(len(copies))
    return {key: row.answer for key, row in found.items()}


def ask_judge(
    job: ReportJob, purpose: Purpose, state: Content, asked: Mapping[ExchangeKey, Mapping[str, Noul]]
) -> dict[ExchangeKey, JudgeAnswers]:
    """Asks about all subjects in one call. If the cap leaves too little for all, the first ones are answered."""
    judge, workers = model_for("judge"), _require_workers("judge")
    questions = {f"{key.subject} {name}": each for key, named in asked.items() for name, each in named.items()}
    most = judge.cost(
        sum(estimate_tokens(each) + estimate_tokens(state) + REQUEST_TOKENS for each in questions.values())
    )
    shown = {
        key: {
            "state": state,
            "questions": {name: each.model_dump(exclude_none=True) for name, each in named.items()},
        }
        for key, named in asked.items()
    }
    with job.transaction() as db:
        if (left := job.left(db)) <= 0 and not _is_free(judge):
            return dict.fromkeys(asked, JudgeAnswers({}, OVER_CAP))
        job.reserve(db, reserved := max(0, min(most, left)))
        ids = _open(db, job, purpose, judge, shown)
    request = JudgeRequest(
        state=state,
        questions=dict(questions),
        repos=[job.repo.name],
        priority=Priority.REPORT,
        deadline=time.time() + LONGEST_CALL_SECONDS,
        max_cost=reserved if judge.priced else left,
    )
    try:
        judged = calling.call(JUDGE, job.caller, request)
        if not workers <= _workers("judge"):  # the call was then sent twice, and the first may have been paid for
            judged.spend += Spend(cost=reserved)
    except Busy:  # no worker started on it
        judged = Judged(unjudged=dict.fromkeys(questions, Reason.BUSY))
    except GyrusError:
        judged = Judged(unjudged=dict.fromkeys(questions, Reason.UNAVAILABLE), spend=Spend(cost=reserved))
    results = {key: _answers_about(judged, key, named, is_short=left < most) for key, named in asked.items()}
    endings = [(id_, each.answers, each.failure) for id_, each in zip(ids, results.values(), strict=True)]
    _close(job, purpose, judged.model or judge.model, reserved, judged.spend, endings)
    return results


def ask_writer(
    job: ReportJob, purpose: Purpose, key: ExchangeKey, instructions: str, data: list[Block], shape: type[Parsed]
) -> Parsed | ModelFailure:
    writer = model_for("writer")
    _require_workers("writer")
    request = CompleteRequest(instructions=instructions, data=data, repos=[job.repo.name], max_cost=0)
    request.max_cost = most = writer.cost(request.tokens, longest_answer(context_of(writer)))
    with job.transaction() as db:
        if (left := job.left(db)) <= most and not (_is_free(writer) and left >= 0):
            return OVER_CAP
        job.reserve(db, most)
        (id_,) = _open(db, job, purpose, writer, {key: request.model_dump(include={"instructions", "data"})})
    receipt = receipt_of(job, id_)
    request.nonce = receipt.nonce
    receipt.open(most)
    try:
        reply = calling.call(COMPLETE, job.caller, request)
    except GyrusError as error:
        lost = ModelFailure(FailureKind.TRANSIENT, str(error))
        balance = receipt.read()
        spend = charge_for(job, writer.model, balance) if balance and not balance.is_running else Spend(cost=most)
        _close(job, purpose, writer.model, most, spend, [(id_, None, lost)])
        return lost
    outcome: Parsed | ModelFailure
    if reply.failure:
        outcome = failures.of_writer(reply.failure, _storable(reply.problem or ""))
    else:
        outcome = parse_reply(_storable(reply.text), shape) or ModelFailure(
            FailureKind.TRANSIENT, "The writer's reply held no verdict."
        )
    ending = (id_, _storable(reply.text), outcome if isinstance(outcome, ModelFailure) else None)
    _close(job, purpose, reply.model, most, reply.spend, [ending])
    return outcome


def _workers(role: Reviewer) -> set[object]:
    with calling.redis_explained():
        return queues.live_workers(queues.queue_name(role, queues.DEFAULT_POOL))


def _require_workers(role: Reviewer) -> set[object]:
    """A call that fails may be charged in full, so none is made to a service that is plainly down."""
    if not (workers := _workers(role)):
        raise Unavailable(f"The {role} service is down. Try `gyrus doctor`.")
    return workers


def _is_free(model: Provider) -> bool:
    return not (model.lacks_price or model.cost(1, 1))


def _answers_about(judged: Judged, key: ExchangeKey, names: Mapping[str, Noul], *, is_short: bool) -> JudgeAnswers:
    full = {name: f"{key.subject} {name}" for name in names}
    reasons = [judged.unjudged[each] for each in full.values() if each in judged.unjudged]
    found = [OVER_CAP if is_short and reason == Reason.CALL_CAP else failures.of_judge(reason) for reason in reasons]
    answers = {name: judged.answers[each].value for name, each in full.items() if each in judged.answers}
    return JudgeAnswers(answers, max(found, key=lambda failure: failure.kind, default=None))


def _open(
    db: Connection, job: ReportJob, purpose: Purpose, model: Provider, shown: Mapping[ExchangeKey, Any]
) -> list[int]:
    common = {**job.owner, "purpose": purpose, "model": model.model}
    rows = [{**common, **vars(key), "shown": content} for key, content in shown.items()]
    return list(
        db.scalars(insert(report_exchanges).returning(report_exchanges.c.id, sort_by_parameter_order=True), rows)
    )


def _close(
    job: ReportJob,
    purpose: Purpose,
    model: str,
    reserved: float,
    spend: Spend,
    endings: Sequence[tuple[int, object, ModelFailure | None]],
) -> None:
    rows = [
        {"row": id_, "model": _storable(model), "answer": answer, "error": failure and failure.problem}
        for id_, answer, failure in endings
    ]
    with job.transaction() as db:
        job.settle(db, reserved, spend)
        db.execute(report_exchanges.update().where(report_exchanges.c.id == bindparam("row")), rows)
    for *_, failure in endings:
        metrics.EXCHANGES.labels(purpose, failure.kind.name.lower() if failure else "answered").inc()


def _storable(said: str) -> str:
    return said.replace("\0", "\ufffd")
