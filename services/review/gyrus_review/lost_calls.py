"""Charges a report for calls whose replies were lost, because a worker stopped."""

from sqlalchemy import select

from gyrus_review.report_job import ReportJob
from gyrus_review.tables import report_exchanges
from gyrus_shared.messages.usage import Spend
from gyrus_shared.providers.receipts import Balance, Receipt
from gyrus_shared.providers.usage import record_usage

LOST = "The reply was lost when a worker stopped."


def receipt_of(job: ReportJob, exchange_id: int) -> Receipt:
    return Receipt(job.report.tenant_id, f"{job.report.id}-{exchange_id}")


def charge_for(job: ReportJob, model: str, balance: Balance) -> Spend:
    """What a writer that died had spent goes on the month's account too."""
    if not balance.is_recorded:
        record_usage(job.caller, "writer", model, balance.spend)
    return balance.spend


def settle_lost_calls(job: ReportJob) -> None:
    """Settles what an earlier run reserved. A running call stays reserved; one with no receipt is charged in full."""
    if not job.report.reserved:
        return
    exchange = report_exchanges.c
    unanswered = (exchange.report_id == job.report.id, exchange.answer.is_(None), exchange.error.is_(None))
    with job.transaction() as db:
        running, accounted, spend = 0.0, 0.0, Spend()
        for row in db.execute(select(exchange.id, exchange.model).where(*unanswered)).all():
            balance = receipt_of(job, row.id).read()
            if balance and balance.is_running:
                running += balance.reserved
                continue
            if balance:
                accounted += balance.reserved
                spend += charge_for(job, row.model, balance)
            db.execute(report_exchanges.update().where(exchange.id == row.id).values(error=LOST))
        unknown = max(0, job.report.reserved - running - accounted)
        job.settle(db, job.report.reserved - running, spend + Spend(cost=unknown))
