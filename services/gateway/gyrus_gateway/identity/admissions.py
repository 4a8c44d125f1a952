"""The domains and groups whose people may sign in to a tenant, as its admins name them."""

from sqlalchemy import ColumnElement, Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_gateway.identity.rights import is_allowed, update_rights
from gyrus_gateway.tenancy.key_limits import KeyLimits, check_within
from gyrus_gateway.tenancy.keyring import administering, repo_ids_of, repo_names
from gyrus_shared.database import transaction
from gyrus_shared.errors import Forbidden, NotFound, OverQuota
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.sign_in import Admission, AdmissionRequest, Admissions
from gyrus_shared.tables.identities import admissions
from gyrus_shared.tables.tenancy import tenants

MAX_ADMISSIONS = 1000


def list_admissions(caller: Caller) -> Admissions:
    with transaction(caller, read_only=True) as db:
        tenant = db.execute(select(tenants)).one()
        return Admissions(admissions=_admissions(db), domains=tenant.domains, groups=tenant.groups)


def set_admission(caller: Caller, request: AdmissionRequest) -> Admission:
    kind, value = ("domain", request.domain) if request.domain else ("group", request.group or "")
    with administering(caller) as (db, own):
        if not is_allowed(tenant := db.execute(select(tenants)).one(), kind, value):
            raise Forbidden(
                f"The operator must first confirm that the {kind} {value} is this tenant's:"
                f" `gyrus admin tenant change {tenant.name} --{kind} {value}`."
            )
        terms = {"role": request.role, "repo_ids": None if request.repos is None else repo_ids_of(db, request.repos)}
        check_within(own, KeyLimits(None, None, None, None))  # its holder could be among those whom it admits
        add = insert(admissions).values(kind=kind, value=value, **terms)
        add = add.on_conflict_do_update(index_elements=["kind", "value", "tenant_id"], set_=terms)
        admission_id = db.scalar(add.returning(admissions.c.id))
        if db.execute(select(func.count()).select_from(admissions)).scalar_one() > MAX_ADMISSIONS:
            raise OverQuota(f"A tenant may admit {MAX_ADMISSIONS:,} domains and groups. Remove one.")
        update_rights(db)
        return _admissions(db, admissions.c.id == admission_id)[0]


def remove_admission(caller: Caller, admission_id: int) -> Admission:
    with administering(caller) as (db, _):
        if not (found := _admissions(db, admissions.c.id == admission_id)):
            raise NotFound(f"There is no admission {admission_id}. `gyrus admin admission list` numbers them.")
        db.execute(admissions.delete().where(admissions.c.id == admission_id))
        update_rights(db)
        return found[0]


def _admissions(db: Connection, *where: ColumnElement[bool]) -> list[Admission]:
    tenant = db.execute(select(tenants)).one()
    query = select(admissions, repo_names(admissions.c.repo_ids).label("repos")).where(*where)
    rows = db.execute(query.order_by(admissions.c.kind, admissions.c.value))
    return [Admission(**row._asdict(), is_allowed=is_allowed(tenant, row.kind, row.value)) for row in rows]
