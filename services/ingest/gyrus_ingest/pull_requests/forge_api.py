"""Reads a pull request from its forge, and posts there. Each post can be repeated without showing twice."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AliasChoices, AliasPath, BaseModel, Field

from gyrus_ingest.forges.client import ForgeError, NotOnForge
from gyrus_ingest.forges.forge import Forge
from gyrus_shared.messages.calls import Name
from gyrus_shared.messages.overlays import GitHash
from gyrus_shared.messages.pull_requests import CheckResult, CheckState, PullRequest
from gyrus_shared.outbound.errors import ErrorKind

STATUS_NAME = "gyrus"
MAX_PAGES = 50  # of comments

_GITLAB_STATES: dict[CheckState, str] = {
    "pending": "running",
    "success": "success",
    "failure": "failed",
    "error": "failed",
}

WebUrl = Annotated[Name, Field(pattern=r"^https?://")]


class _Comment(BaseModel):
    id: int
    body: str | None = None


class _Status(BaseModel):
    name: str = Field(validation_alias=AliasChoices("context", "name"))
    state: str = Field(validation_alias=AliasChoices("state", "status"))
    description: str | None = None
    target_url: str | None = None

    def says(self, state: str, result: CheckResult) -> bool:
        same_words = (self.description, self.target_url or None) == (result.description, result.link)
        return self.name == STATUS_NAME and self.state == state and same_words


class _Combined(BaseModel):
    statuses: list[_Status] | None = None  # the newest of each name


class _Pull(BaseModel):
    state: str
    html_url: WebUrl
    head: GitHash = Field(validation_alias=AliasPath("head", "sha"))
    head_repo: int | None = Field(None, validation_alias=AliasPath("head", "repo", "id"))  # none once a fork is deleted
    base_repo: int = Field(validation_alias=AliasPath("base", "repo", "id"))
    base_branch: Name = Field(validation_alias=AliasPath("base", "ref"))


class _Pipeline(BaseModel):
    id: int
    project_id: int
    sha: str


class _MergeRequest(BaseModel):
    state: str
    web_url: WebUrl
    sha: GitHash
    source_project_id: int | None = None
    target_project_id: int
    target_branch: Name
    head_pipeline: _Pipeline | None = None


class PullRequestApi:
    """GitHub's, which Gitea follows."""

    def __init__(self, forge: Forge, path: str, number: int) -> None:
        self._client, self._repo, self._number = forge.client, forge.repo_route(path), number

    @property
    def head_ref(self) -> str:
        return f"refs/pull/{self._number}/head"

    def read(self) -> PullRequest:
        pull = self._client.get(f"{self._repo}/pulls/{self._number}", _Pull)
        return PullRequest(
            number=self._number,
            url=pull.html_url,
            head=pull.head,
            base_branch=pull.base_branch,
            is_open=pull.state == "open",
            is_from_fork=pull.head_repo != pull.base_repo,
        )

    def set_status(self, commit: str, result: CheckResult) -> None:
        combined = self._client.get(f"{self._repo}/commits/{commit}/status?per_page=100&limit=50", _Combined)
        if not any(each.says(result.state, result) for each in combined.statuses or ()):
            fields = {"state": result.state, "description": result.description, "target_url": result.link}
            self._client.send("POST", f"{self._repo}/statuses/{commit}", {"context": STATUS_NAME, **fields})

    def put_comment(self, comment_id: int | None, marker: str, text: str) -> int:
        """Gives its id. The marker is secret until it is first posted, so the first comment that has it is ours."""
        body = {"body": f"<!-- {marker} -->\n{text}"}
        if comment_id := comment_id or self._marked(marker):
            try:
                self._client.send(*self._edit_of(comment_id), body)
            except NotOnForge:  # someone has deleted it
                pass
            else:
                return comment_id
        return self._client.parse(self._client.send("POST", self._comments, body), _Comment).id

    @property
    def _comments(self) -> str:
        return f"{self._repo}/issues/{self._number}/comments"

    def _edit_of(self, comment_id: int) -> tuple[str, str]:
        return "PATCH", f"{self._repo}/issues/comments/{comment_id}"

    def _marked(self, marker: str) -> int | None:
        return min((each.id for each in self._all_comments() if marker in (each.body or "")), default=None)

    def _all_comments(self) -> Iterator[_Comment]:
        route: str | None = f"{self._comments}?per_page=100"
        for _ in range(MAX_PAGES):
            if route is None:
                return
            reply = self._client.send("GET", route)
            yield from self._client.parse(reply, list[_Comment])
            route = self._client.next_route(reply)


class MergeRequestApi(PullRequestApi):
    """GitLab's."""

    @property
    def head_ref(self) -> str:
        return f"refs/merge-requests/{self._number}/head"

    def read(self) -> PullRequest:
        merge = self._read()
        return PullRequest(
            number=self._number,
            url=merge.web_url,
            head=merge.sha,
            base_branch=merge.target_branch,
            is_open=merge.state == "opened",
            is_from_fork=merge.source_project_id != merge.target_project_id,
        )

    def set_status(self, commit: str, result: CheckResult) -> None:
        """It joins the merge request's pipeline. One of its own could stand in for a real one that has failed."""
        merge = self._read()
        pipeline = merge.head_pipeline
        is_ours = pipeline and (pipeline.sha, pipeline.project_id) == (commit, merge.target_project_id)
        if not is_ours and (result.state == "pending" or (pipeline and result.state == "success")):
            return
        state = _GITLAB_STATES[result.state]
        route = f"{self._repo}/repository/commits/{commit}/statuses?name={STATUS_NAME}"
        posted = self._client.get(route, list[_Status])
        if any(each.says(state, result) for each in posted):
            return
        fields = {"name": STATUS_NAME, "state": state, "description": result.description, "target_url": result.link}
        joining = {"pipeline_id": pipeline.id} if pipeline and is_ours else {}
        try:
            self._client.send("POST", f"{self._repo}/statuses/{commit}", fields | joining)
        except ForgeError as error:
            if not (error.kind == ErrorKind.INVALID and state in (each.state for each in posted)):
                raise  # GitLab refuses to repeat a state

    def _read(self) -> _MergeRequest:
        return self._client.get(f"{self._repo}/merge_requests/{self._number}", _MergeRequest)

    @property
    def _comments(self) -> str:
        return f"{self._repo}/merge_requests/{self._number}/notes"

    def _edit_of(self, comment_id: int) -> tuple[str, str]:
        return "PUT", f"{self._comments}/{comment_id}"


def api_for(forge: Forge, path: str, number: int) -> PullRequestApi:
    kind = MergeRequestApi if forge.client.place.forge == "gitlab" else PullRequestApi
    return kind(forge, path, number)
