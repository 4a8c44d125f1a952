"""Opens an organisation's forge with its credential, once the tenant is known to be allowed that host."""

from dataclasses import dataclass

from sqlalchemy import Connection

from gyrus_ingest.forges.client import ForgeClient
from gyrus_ingest.forges.forge import Forge
from gyrus_ingest.forges.gitea import Gitea
from gyrus_ingest.forges.github import GitHub
from gyrus_ingest.forges.github_app import usable
from gyrus_ingest.forges.gitlab import GitLab
from gyrus_ingest.repos.guards import Allowance, allowance_of
from gyrus_shared.forges.credentials import AppKey, Credential, organisation_credential
from gyrus_shared.forges.organisations import Organisation
from gyrus_shared.forges.places import Place
from gyrus_shared.messages.organisations import ForgeKind

_FORGES: dict[ForgeKind, type[Forge]] = {"github": GitHub, "gitlab": GitLab, "gitea": Gitea}


@dataclass(frozen=True)
class ForgeAccess:
    """It is read within a transaction and opened after it, since opening may ask the forge for a token."""

    place: Place
    allowance: Allowance
    stored: Credential | AppKey | None

    def open(self) -> Forge:
        self.allowance.require_forge(self.place)
        tenant_id = self.allowance.tenant_id
        return _FORGES[self.place.forge](ForgeClient(self.place, tenant_id, usable(self.stored, tenant_id)))


def access_to(db: Connection, organisation: Organisation) -> ForgeAccess:
    return ForgeAccess(organisation.place, allowance_of(db), organisation_credential(db, organisation.id))
