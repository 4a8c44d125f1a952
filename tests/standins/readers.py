"""GitHub's and GitLab's accounts of who may read the organisation `acme`, under their documented limits.

Its repositories are empty. Limits are counted by `clock`, which a test may replace.
"""

import json
import re
import time
from bisect import bisect, insort
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.standins.loopback import Handler, Standin

TOKEN = "stand-in-owner-token"
ORGANISATION_ID = 7000
EMPTY_REPOSITORY = b"001e# service=git-upload-pack\n00000000"

# Which requests count, how many, and in how many seconds. GitLab's are those of a free account.
LIMITS = {
    "github": [("", 5000, 3600), ("", 900, 60)],
    "gitlab": [("", 5000, 3600), ("", 100, 60), ("/members", 60, 60)],
}


@dataclass
class Repo:
    id: int
    path: str
    visibility: str = "private"
    collaborators: dict = field(default_factory=dict)  # by account, what its row has besides the usual
    invited: list = field(default_factory=list)  # GitLab: groups that it is shared with, each with the share's terms
    facts: dict = field(default_factory=dict)


@dataclass
class Team:
    """On GitLab it is a subgroup, which has the repositories under its path."""

    id: int
    name: str
    members: dict
    repos: list
    is_hidden: bool = False  # GitLab: it is a private group elsewhere


class Organisation(Standin):
    def __init__(self, kind):
        super().__init__(_Handler)
        self.kind, self.url, self.token = kind, self.base_url, TOKEN
        self.repos, self.teams, self.members, self.owners = [], [], {}, {}
        self.base_permission, self.external = "none", set()
        self.clock, self.limits, self.counted = time.time, LIMITS[kind], {}
        self.requests, self.refusals, self.faults = [], [], {}

    def add(self, name, **facts):
        self.repos.append(repo := Repo(100 + len(self.repos), f"acme/{name}", **facts))
        return repo

    def team(self, name, members, repos=()):
        members = members if isinstance(members, dict) else {account: {} for account in members}
        self.teams.append(team := Team(ORGANISATION_ID + 1 + len(self.teams), name, members, list(repos)))
        return team

    def refusal(self, route):
        """The status, headers and body with which a request past a limit is answered."""
        now, limits = self.clock(), [limit for limit in self.limits if limit[0] in route]
        for limit in limits:
            times, (_, most, seconds) = self.counted.setdefault(limit, []), limit
            if bisect(times, now) - (first := bisect(times, now - seconds)) >= most:
                self.refusals.append(route)
                reset = int(times[first] + seconds) + 1
                if self.kind == "gitlab":
                    return 429, {"Retry-After": int(reset - now) + 1}, {"message": "Retry later"}
                if seconds == 3600:
                    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset}
                    return 403, spent, {"message": "API rate limit exceeded"}
                return 403, {}, {"message": "You have exceeded a secondary rate limit."}
        for limit in limits:
            insort(self.counted[limit], now)
        return None

    def github(self, route, query):
        match route.split("/"):
            case ["orgs", "acme"]:
                return {"id": ORGANISATION_ID, "default_repository_permission": self.base_permission}
            case ["orgs", "acme", "repos"]:
                return map(self._describe, self.repos)
            case ["orgs", "acme", "members"]:
                return _people(self.owners if query.get("role") == "admin" else self._everyone())
            case ["orgs", "acme", "teams"]:
                return [{"id": team.id, "slug": team.name} for team in self.teams]
            case ["organizations", _, "team", number, part]:
                team = _with_id(self.teams, number)
                return map(self._describe, team.repos) if part == "repos" else _people(team.members)
            case ["repos", "acme", name, *part] if repo := self._at(f"acme/{name}"):
                everyone = {} if query.get("affiliation") == "direct" else self._everyone()
                return _people(everyone | repo.collaborators) if part else self._describe(repo)
        return None

    def gitlab(self, route, query):
        match route.split("/"):
            case ["groups", "acme"]:
                return {"id": ORGANISATION_ID}
            case ["groups", _, "projects"]:
                return map(self._describe, self.repos)
            case ["groups", number, "members", "all"]:
                is_hidden = any(team.is_hidden and team.id == int(number) for team in self.teams)
                return None if is_hidden else _members(self._inherited(int(number)))
            case ["projects", number, "members", *everyone]:
                repo = _with_id(self.repos, number)
                invited = {account: {} for team, terms in repo.invited if not terms for account in team.members}
                others = self._inherited(self._namespace(repo)["id"]) | invited if everyone else {}
                return _members(others | repo.collaborators)
            case ["projects", path] if repo := self._at(unquote(path)):
                return self._describe(repo)
            case ["users"]:
                return _people(set(self._everyone()) - (self.external if query.get("exclude_external") else set()))
        return None

    def _at(self, path):
        return next((repo for repo in self.repos if repo.path == path), None)

    def _everyone(self):
        return self.members | self.owners | {account: {} for team in self.teams for account in team.members}

    def _inherited(self, group_id):
        return self.members | next((team.members for team in self.teams if team.id == group_id), {})

    def _namespace(self, repo):
        path = repo.path.rpartition("/")[0]
        number = next((team.id for team in self.teams if path == f"acme/{team.name}"), ORGANISATION_ID)
        return {"id": number, "full_path": path}

    def _describe(self, repo):
        url, facts = f"{self.url}/{repo.path}.git", {"id": repo.id, "visibility": repo.visibility}
        if self.kind == "github":
            return facts | {"full_name": repo.path, "clone_url": url}
        facts |= {"path_with_namespace": repo.path, "http_url_to_repo": url, "namespace": self._namespace(repo)}
        shared = [
            {"group_id": team.id, "group_full_path": f"acme/{team.name}", "group_access_level": 20} | terms
            for team, terms in repo.invited
        ]
        return facts | {"repository_access_level": "enabled", "shared_with_groups": shared} | repo.facts


def _with_id(things, number):
    return next(thing for thing in things if thing.id == int(number))


def _people(accounts):
    return [{"id": account} for account in sorted(accounts)]


def _members(accounts):
    usual = {"access_level": 30, "state": "active", "expires_at": None}
    return [{"id": account} | usual | facts for account, facts in sorted(accounts.items())]


class _Handler(Handler):
    def get(self):
        forge, url = self.server.standin, urlsplit(self.path)
        if not url.path.startswith("/api/"):
            return self._send(200, {"Content-Type": "application/x-git-upload-pack-advertisement"}, EMPTY_REPOSITORY)
        route, query = re.sub(r"^/api/v\d/", "", url.path), dict(parse_qsl(url.query))
        forge.requests.append(route)
        if self.headers.get("Authorization") != f"Bearer {forge.token}":
            return self._reply(401, {}, {})
        if refusal := forge.refusal(route):
            return self._reply(*refusal)
        if status := next((status for part, status in forge.faults.items() if part in route), None):
            return self._reply(status, {}, {})
        found = getattr(forge, forge.kind)(route, query)
        if found is None or isinstance(found, dict):
            return self._reply(200 if found else 404, {}, found or {})
        rows, page, size, headers = list(found), int(query.get("page", 1)), min(int(query.get("per_page", 20)), 100), {}
        if page * size < len(rows):
            link = f'<{forge.url}{url.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
            headers = {"X-Next-Page": page + 1} if forge.kind == "gitlab" else {"Link": link}
        return self._reply(200, headers, rows[(page - 1) * size :][:size])

    def _reply(self, status, headers, content):
        self._send(status, headers, json.dumps(content).encode())

    def _send(self, status, headers, body):
        self.send_head(status, headers | {"Content-Length": len(body)})
        self.wfile.write(body)
