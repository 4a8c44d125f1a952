"""Whether an organisation's pull requests get a check, and on what terms."""

from sqlalchemy import Connection, Text, cast, exists, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_review.payers import why_key_cannot_pay
from gyrus_review.reports.terms import check_terms
from gyrus_shared.database import transaction
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.organisations import find_organisation, organisation_status
from gyrus_shared.jobs.kinds import PULL_REQUEST
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.pull_requests import CheckedPullRequest, CheckSettings, OfOrganisation, SetChecks
from gyrus_shared.messages.review import Terms
from gyrus_shared.public_origins import public_origins
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs
from gyrus_shared.tables.pull_requests import check_settings, pull_requests

RECENT = 20


def show_checks(caller: Caller, request: OfOrganisation) -> CheckSettings:
    with transaction(caller, read_only=True) as db:
        organisation = find_organisation(db, request.organisation)
        if not (row := db.execute(check_settings.select().filter_by(organisation_id=organisation.id)).first()):
            return CheckSettings(organisation=organisation.name, enabled=False)
        warnings = []
        if not organisation_status(db, organisation).webhook_path:
            warnings.append("It has no webhook, so Gyrus hears of no pull request.")
        if not public_origins():
            warnings.append("GYRUS_PUBLIC_URL is not set, so checks do not link to their reports.")
        if row.terms["models"] != [] and (why := why_key_cannot_pay(db, row.key_id, None)):
            warnings.append(f"The key that pays for models {why}. Turn checks on again to make it yours.")
        recent = _recent(db, organisation.id)
        warnings += _unread(db, organisation.id)
    return CheckSettings(organisation=organisation.name, recent=recent, warnings=warnings, **row.terms)


def set_checks(caller: Caller, request: SetChecks) -> CheckSettings:
    with transaction(caller) as db:
        organisation = find_organisation(db, request.organisation)
        if not request.enabled:
            db.execute(check_settings.delete().filter_by(organisation_id=organisation.id))
        elif not organisation_status(db, organisation).has_token:
            raise BadInput(f"{organisation.name} needs a token or an app that may post statuses and comments.")
        else:
            check_terms(caller, None, request)
            payer = {"terms": request.model_dump(include={*Terms.model_fields}), "key_id": caller.key_id}
            row = insert(check_settings).values(organisation_id=organisation.id, **payer)
            db.execute(row.on_conflict_do_update(check_settings.primary_key, set_=payer))
    return show_checks(caller, request)


def _unread(db: Connection, organisation_id: int) -> list[str]:
    """The newest pull request that the forge would not describe, as when the token may not read them."""
    its_row = (pull_requests.c.repo_id == jobs.c.repo_id) & (cast(pull_requests.c.number, Text) == jobs.c.key)
    failed = select(repos.c.name, jobs.c.key, jobs.c.error).join(repos, repos.c.id == jobs.c.repo_id)
    failed = failed.where(jobs.c.kind == PULL_REQUEST.name, jobs.c.state == "failed", ~exists().where(its_row))
    newest = failed.where(repos.c.organisation_id == organisation_id).order_by(jobs.c.finished_at.desc()).limit(1)
    return [f"{name} #{number} could not be read. {error}" for name, number, error in db.execute(newest)]


def _recent(db: Connection, organisation_id: int) -> list[CheckedPullRequest]:
    query = select(pull_requests, repos.c.name.label("repo")).join(repos, repos.c.id == pull_requests.c.repo_id)
    is_open = pull_requests.c.described.contains({"is_open": True})
    query = query.where(repos.c.organisation_id == organisation_id, is_open).order_by(pull_requests.c.updated_at.desc())
    return [CheckedPullRequest(**row.described | row._asdict()) for row in db.execute(query.limit(RECENT))]
