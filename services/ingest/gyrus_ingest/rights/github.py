"""Who may read on GitHub: owners, members by the base permission, teams, collaborators, and by visibility."""

from collections.abc import Collection
from urllib.parse import quote

from gyrus_ingest.rights.readers import (
    ANY_ACCOUNT,
    CollaboratorList,
    ForgeRepository,
    Identified,
    Readers,
    TeamsReading,
)
from gyrus_shared.errors import BadInput
from gyrus_shared.messages.calls import Name


class _Organisation(Identified):
    default_repository_permission: str | None = None  # not shown to every token


class _Repository(ForgeRepository):
    visibility: str = "private"


class _Team(Identified):
    slug: Name


class GitHubReaders(Readers):
    def teams(self, linked: Collection[str]) -> TeamsReading:
        org = f"orgs/{self.ask.owner}"
        organisation = self.organisation(org, _Organisation)
        if (base := organisation.default_repository_permission) is None:
            raise BadInput(
                f"GitHub does not show this token the base permission of {self.ask.place.path}. Use an owner's token,"
                " or an app that may read the organisation's members and administration."
            )
        repos = self.ask.rows(f"{org}/repos?type=all&sort=created&direction=asc", _Repository)
        reading = TeamsReading({repo.id: _collaborator_list(repo) for repo in repos})
        reading.grant("public", {ANY_ACCOUNT: None}, (repo for repo in repos if repo.visibility == "public"))
        members = self.accounts(f"{org}/members")
        if base != "none":  # so teams add nothing
            reading.grant("member of the organisation", members, repos)
            return reading
        reading.grant("internal", members, (repo for repo in repos if repo.visibility == "internal"))
        reading.grant("owner of the organisation", self.accounts(f"{org}/members?role=admin"), repos)
        for team in self.ask.rows(f"{org}/teams", _Team):
            # By id, since a name can pass to another team. Its members include those of its child teams.
            route = f"organizations/{organisation.id}/team/{team.id}"
            if opened := self.ask.rows(f"{route}/repos", Identified):
                reading.grant(f"team {team.slug}", self.accounts(f"{route}/members"), opened)
        return reading


def _collaborator_list(repo: ForgeRepository) -> CollaboratorList:
    return CollaboratorList(repo.path, f"repos/{quote(repo.path)}/collaborators?affiliation=direct")
