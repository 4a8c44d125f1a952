"""The stand-in forge's pull and merge requests, with the limits that GitHub and GitLab document for posting on them."""

import json
import re
import time
from dataclasses import dataclass, field
from urllib.parse import unquote

FORK_ID = 999
MAX_COMMENT_CHARS = {"v3": 65_536, "v4": 1_000_000}
MAX_DESCRIPTION_CHARS = {"v3": 140, "v4": 255}
STATES = {"v3": {"pending", "success", "failure", "error"}, "v4": {"pending", "running", "success", "failed"}}
COMMENTS_A_PAGE = 2
GITHUB_WRITES = ((80, 60), (500, 3600))  # how many, in how many seconds

_ROUTE = re.compile(r"/api/(?:(v3)/repos/([^/]+/[^/]+)|(v4)/projects/([^/]+))/(.+)")


@dataclass
class Pull:
    head: str
    is_from_fork: bool = False
    is_open: bool = True
    pipeline: int | None = None
    comments: dict = field(default_factory=dict)  # by id


class PullRequests:
    """It has one pull request, number 1. `faults` holds a status for each coming write, or None; with "lost", the
    write is stored and then answered with a 502."""

    def __init__(self, forge):
        self.forge, self.pull, self.statuses, self.faults, self.writes = forge, None, [], [], 0
        self.write_limits, self.written_at, self.refusals = GITHUB_WRITES, [], 0

    def answer(self, method, route, query, read_body):
        if not (found := _ROUTE.fullmatch(route)):
            return None
        version, path, rest = found[1] or found[3], unquote(found[2] or found[4]), found[5]
        if method == "GET":
            return self._read(version, self.forge.repos[path], rest, int(query.get("page", 1)))
        body, fault = json.loads(read_body()), self.faults.pop(0) if self.faults else None
        if isinstance(fault, tuple):
            return fault
        if version == "v3" and self._is_writing_too_fast():
            self.refusals += 1
            return _json(403, {"message": "You have exceeded a secondary rate limit."})
        self.writes += 1
        self.written_at.append(time.time())
        reply = (
            self._status(version, rest, body) if rest.startswith("statuses/") else self._comment(version, rest, body)
        )
        return (502,) if fault == "lost" else reply

    def _is_writing_too_fast(self):
        ages = [time.time() - moment for moment in self.written_at]
        return any(sum(age < seconds for age in ages) >= most for most, seconds in self.write_limits)

    def _read(self, version, repo, rest, page):
        pull, source = self.pull, FORK_ID if self.pull.is_from_fork else repo.id
        url = f"{self.forge.url}/pulls/1"
        if rest == "pulls/1":
            ends = {
                "head": {"sha": pull.head, "repo": {"id": source}},
                "base": {"ref": "main", "repo": {"id": repo.id}},
            }
            return _json(200, {"state": "open" if pull.is_open else "closed", "html_url": url, **ends})
        if rest == "merge_requests/1":
            pipeline = pull.pipeline and {"id": pull.pipeline, "project_id": repo.id, "sha": pull.head}
            ends = {"source_project_id": source, "target_project_id": repo.id, "target_branch": "main"}
            return _json(200, {"state": "opened", "web_url": url, "sha": pull.head, "head_pipeline": pipeline, **ends})
        if commit := re.search(r"commits/(\w+)/status", rest):
            newest = [each for each in self.statuses if each["sha"] == commit[1]][-1:]
            return _json(200, newest if version == "v4" else {"statuses": newest})
        listed = [{"id": number, "body": text} for number, text in pull.comments.items()]
        more = {"X-Next-Page": page + 1} if page * COMMENTS_A_PAGE < len(listed) else {}
        return _json(200, listed[(page - 1) * COMMENTS_A_PAGE :][:COMMENTS_A_PAGE], more)

    def _status(self, version, rest, body):
        commit = rest.removeprefix("statuses/")
        if len(body["description"]) > MAX_DESCRIPTION_CHARS[version] or body["state"] not in STATES[version]:
            return _json(422, {"message": "Validation failed"})
        earlier = [each["state"] for each in self.statuses if each["sha"] == commit]
        if version == "v4" and earlier[-1:] == [body["state"]]:
            return _json(400, {"message": "Cannot transition status"})
        self.statuses.append(body | {"sha": commit})
        return _json(201, {})

    def _comment(self, version, rest, body):
        comments, edited = self.pull.comments, re.search(r"(?:comments|notes)/(\d+)$", rest)
        if len(body["body"]) > MAX_COMMENT_CHARS[version]:
            return _json(422, {"message": "Body is too long"})
        if edited and int(edited[1]) not in comments:
            return (404,)
        number = int(edited[1]) if edited else 100 + self.writes
        comments[number] = body["body"]
        return _json(200 if edited else 201, {"id": number})


def _json(status, content, headers=None):
    return status, headers or {}, json.dumps(content).encode()
