"""Who may read on GitLab: active members from Reporter up, until their membership expires, and by visibility."""

from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime
from itertools import chain

from pydantic import BaseModel

from gyrus_ingest.forges.client import NotOnForge
from gyrus_ingest.rights.readers import (
    ANY_ACCOUNT,
    Accounts,
    CollaboratorList,
    ForgeRepository,
    Id,
    Identified,
    Readers,
    TeamsReading,
)
from gyrus_shared.messages.calls import Name

REPORTER = 20  # a Guest or a Planner reads no private code

_HOSTED_API = "https://gitlab.com/api/v4"


class _Expiring(BaseModel):
    expires_at: datetime | None = None  # usually a date, at whose start it ends

    @property
    def until(self) -> datetime | None:
        return self.expires_at and self.expires_at.replace(tzinfo=self.expires_at.tzinfo or UTC)


class _Share(_Expiring):
    group_id: Id
    group_full_path: Name
    group_access_level: int  # the most that its members get


class _Namespace(Identified):
    full_path: Name


class _Project(ForgeRepository):
    namespace: _Namespace
    visibility: str = "private"
    repository_access_level: str = "private"  # for members only; or enabled, or disabled
    shared_with_groups: tuple[_Share, ...] = ()

    def is_open_as(self, visibility: str) -> bool:
        return self.visibility == visibility and self.repository_access_level == "enabled"


class _Member(Identified, _Expiring):
    access_level: int
    state: str
    membership_state: str = "active"  # or awaiting approval

    @property
    def may_read(self) -> bool:
        return self.access_level >= REPORTER and self.state == self.membership_state == "active"


class GitLabReaders(Readers):
    lists_go_by_path = False

    def teams(self, linked: Collection[str]) -> TeamsReading:
        group = self.organisation(f"groups/{self.ask.owner}?with_projects=false", Identified)
        route = f"groups/{group.id}/projects?include_subgroups=true&with_shared=false&order_by=id&sort=asc"
        projects = [each for each in self.ask.rows(route, _Project) if each.repository_access_level != "disabled"]
        reading = TeamsReading({project.id: _collaborator_list(project) for project in projects})
        reading.grant("public", {ANY_ACCOUNT: None}, (each for each in projects if each.is_open_as("public")))
        internal = [each for each in projects if each.is_open_as("internal")]
        if internal and self.ask.place.api_url != _HOSTED_API:  # which has millions of users
            reading.grant("internal", self.accounts("users?active=true&exclude_external=true"), internal)
        self._grant_to_groups(reading, projects)
        return reading

    def collaborators(self, route: str) -> Accounts:
        return {str(member.id): member.until for member in self.ask.rows(route, _Member) if member.may_read}

    def _grant_to_groups(self, reading: TeamsReading, projects: list[_Project]) -> None:
        """A project is open to the members of its own group, and of those that it has invited."""
        opened: dict[int, dict[tuple[str, datetime | None], list[_Project]]] = defaultdict(lambda: defaultdict(list))
        for project in projects:
            opened[project.namespace.id][project.namespace.full_path, None].append(project)
            for share in project.shared_with_groups:
                if share.group_access_level >= REPORTER:
                    opened[share.group_id][share.group_full_path, share.until].append(project)
        for group_id, by_terms in opened.items():
            try:
                members = self.collaborators(f"groups/{group_id}/members/all")
            except NotOnForge:  # a private group elsewhere, whose members only a project's longer list shows
                for project in chain(*by_terms.values()):
                    reading.lists[project.id] = _collaborator_list(project, "members/all")
                continue
            for (path, until), within in by_terms.items():
                ends = {subject: min(filter(None, (end, until)), default=None) for subject, end in members.items()}
                reading.grant(f"group {path}", ends, within)


def _collaborator_list(project: _Project, members: str = "members") -> CollaboratorList:
    return CollaboratorList(project.path, f"projects/{project.id}/{members}")
