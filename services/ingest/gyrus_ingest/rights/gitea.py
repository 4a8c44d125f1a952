"""Who may read on Gitea and Forgejo: teams that may read code, collaborators, and by visibility."""

from collections.abc import Collection, Iterable
from urllib.parse import quote

from pydantic import BaseModel

from gyrus_ingest.rights.readers import Accounts, CollaboratorList, ForgeRepository, Identified, Readers, TeamsReading
from gyrus_shared.messages.calls import Name


class _Organisation(BaseModel):
    visibility: str


class _Repository(ForgeRepository):
    private: bool
    has_code: bool = True


class _Team(Identified):
    name: Name
    permission: str
    units_map: dict[str, str] | None = None
    includes_all_repositories: bool = False

    @property
    def reads_code(self) -> bool:
        return self.permission in ("admin", "owner") or (self.units_map or {}).get("repo.code", "none") != "none"


class _User(Identified):
    restricted: bool = False  # it sees only what a team or a collaboration gives it
    prohibit_login: bool = False  # shown only to a site admin's token


class _Found(BaseModel):
    data: list[_User]


class GiteaReaders(Readers):
    def teams(self, linked: Collection[str]) -> TeamsReading:
        org = f"orgs/{self.ask.owner}"
        visibility = self.organisation(org, _Organisation).visibility
        repos = [repo for repo in self.ask.rows(f"{org}/repos", _Repository) if repo.has_code]
        reading = TeamsReading({repo.id: _collaborator_list(repo) for repo in repos})
        if not_private := [repo for repo in repos if not repo.private]:
            users = self.ask.rows(f"{org}/members", _User) if visibility == "private" else self._look_up(linked)
            reason = "public" if visibility == "public" else "internal"
            reading.grant(reason, _allowed_in(user for user in users if not user.restricted), not_private)
        for team in self.ask.rows(f"{org}/teams", _Team):
            if team.reads_code:
                route = f"teams/{team.id}"
                opened = repos if team.includes_all_repositories else self.ask.rows(f"{route}/repos", Identified)
                reading.grant(f"team {team.name}", self.accounts(f"{route}/members"), opened)
        return reading

    def accounts(self, route: str) -> Accounts:
        return _allowed_in(self.ask.rows(route, _User))

    def _look_up(self, subjects: Collection[str]) -> list[_User]:
        """One by one, because a public server may have very many users."""
        found = (self.ask.one(f"users/search?uid={quote(subject)}", _Found) for subject in subjects)
        return [user for each in found for user in each.data if str(user.id) in subjects]


def _allowed_in(users: Iterable[_User]) -> Accounts:
    return {str(user.id): None for user in users if not user.prohibit_login}


def _collaborator_list(repo: ForgeRepository) -> CollaboratorList:
    return CollaboratorList(repo.path, f"repos/{quote(repo.path)}/collaborators")
