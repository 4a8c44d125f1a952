"""A tenant's git credentials: each is sealed, and bound to the URL that it is for."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Row, func, select
from sqlalchemy.dialects.postgresql import insert

from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.organisations import Organisation, list_organisations
from gyrus_shared.forges.places import GIT_USERNAMES, Place
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.messages.organisations import IN_TRANSIT, CredentialPage, StoredCredential
from gyrus_shared.sealing import seal, unseal
from gyrus_shared.tables.forges import git_credentials, organisations
from gyrus_shared.tables.index import repos

MAX_CREDENTIALS = 1000  # of one tenant, beside those of its organisations

_row = git_credentials.c
_SINGLE = _row.organisation_id.is_(None)
_SHOWN = _row["id", "url", "username", "created_at"]


@dataclass(frozen=True)
class Credential:
    username: str
    token: str = field(repr=False)
    app_id: str | None = None  # of the GitHub App that was given this token


@dataclass(frozen=True)
class AppKey:
    """What a GitHub App exchanges for tokens to the organisation at `place`."""

    app_id: str
    private_key: str = field(repr=False)
    place: Place


def store_credential(db: Connection, tenant_id: int, url: str, credential: Credential) -> StoredCredential:
    url = Address.on_the_web(url).url
    if db.execute(select(func.count()).where(_SINGLE, _row.url != url)).scalar_one() >= MAX_CREDENTIALS:
        raise BadInput(f"A tenant holds at most {MAX_CREDENTIALS:,} credentials. One for a host covers all of it.")
    values = {
        "username": credential.username,
        "sealed": seal(credential.token, tenant_id, url),
        "created_at": func.now(),
    }
    row = insert(git_credentials).values(url=url, **values)
    row = row.on_conflict_do_update(index_elements=["tenant_id", "url"], index_where=_SINGLE, set_=values)
    return StoredCredential.model_validate(db.execute(row.returning(*_SHOWN)).one(), from_attributes=True)


def would_use(db: Connection, url: str) -> list[Repo]:
    """The repositories that would be read with a credential stored for `url`."""
    new = Address.on_the_web(url)
    narrower = [
        Address.on_the_web(each)
        for each in db.scalars(select(_row.url).where(_SINGLE, func.length(_row.url) > len(new.url)))
    ]
    with_own_token = set(db.scalars(select(_row.organisation_id).where(~_SINGLE)))
    return [
        repo
        for repo in list_repos(db, repos.c.source.icontains(new.host, autoescape=True))
        if (address := Address.parse(repo.source)) and new.covers(address)
        if repo.organisation_id not in with_own_token and not any(each.covers(address) for each in narrower)
    ]


def sealed_for_transit(tenant_id: int, token: str) -> str:
    return seal(token, tenant_id, IN_TRANSIT).hex()


def token_in_transit(tenant_id: int, sealed: str) -> str:
    return unseal(bytes.fromhex(sealed), tenant_id, IN_TRANSIT)


def list_credentials(db: Connection, limit: int, offset: int) -> CredentialPage:
    rows = db.execute(select(*_SHOWN).where(_SINGLE).order_by(_row.url).limit(limit).offset(offset))
    return CredentialPage(
        credentials=[StoredCredential.model_validate(row, from_attributes=True) for row in rows],
        total=db.execute(select(func.count()).select_from(git_credentials).where(_SINGLE)).scalar_one(),
    )


def remove_credential(db: Connection, credential_id: int) -> str:
    """Gives its URL."""
    if url := db.scalar(git_credentials.delete().where(_SINGLE, _row.id == credential_id).returning(_row.url)):
        return str(url)
    raise NotFound(f"No credential has the id {credential_id}. `gyrus credentials list` shows them.")


def credential_for(db: Connection, url: str, organisation_id: int | None = None) -> Credential | AppKey | None:
    """That of the repository's organisation, or else the one for the longest start of the URL."""
    if not (address := Address.parse(url)):
        return None
    owners = [organisation_id] if organisation_id else select(repos.c.organisation_id).where(repos.c.source == url)
    query = select(git_credentials).where(
        _SINGLE | _row.organisation_id.in_(owners), _row.url.startswith(address.origin)
    )
    for row in db.execute(query.order_by(_SINGLE, func.length(_row.url).desc())):
        if Address.on_the_web(row.url).covers(address):
            return _unsealed(db, row)
    return None


def organisation_credential(db: Connection, organisation_id: int) -> Credential | AppKey | None:
    row = db.execute(select(git_credentials).where(_row.organisation_id == organisation_id)).first()
    return _unsealed(db, row) if row else None


def set_organisation_credential(db: Connection, organisation: Organisation, new: Credential | AppKey | None) -> None:
    db.execute(git_credentials.delete().where(_row.organisation_id == organisation.id))
    if new is None:
        return
    origin = Address.on_the_web(organisation.url).origin
    sealed = seal(new.private_key if isinstance(new, AppKey) else new.token, organisation.tenant_id, origin)
    row = {"url": origin, "username": GIT_USERNAMES[organisation.forge], "sealed": sealed, "app_id": new.app_id}
    db.execute(git_credentials.insert().values(organisation_id=organisation.id, **row))


def _unsealed(db: Connection, row: Row[Any]) -> Credential | AppKey:
    secret = unseal(row.sealed, row.tenant_id, row.url)
    if not row.app_id:
        return Credential(row.username, secret)
    (organisation,) = list_organisations(db, organisations.c.id == row.organisation_id)
    return AppKey(row.app_id, secret, organisation.place)
