"""Adding, updating, inspecting and removing repositories."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from gyrus_shared.messages.calls import Call, InRepo, Name, Storable
from gyrus_shared.source.roles import Role as FileRole

Globs = Annotated[list[Name], Field(max_length=200)]
Source = Annotated[str, Field(min_length=1, max_length=4096, description="A URL, or a path on the server."), Storable]
Upstream = Literal["active", "archived", "excluded", "missing"]


class Stage(StrEnum):
    """The jobs of indexing, in the order in which they start."""

    TIP = "tip"
    HISTORY = "history"
    VECTORS = "vectors"
    OLD_VECTORS = "old_vectors"


class Scope(BaseModel):
    """How much of a repository to index, and where its text may go."""

    since: Name | None = None
    max_commits: int | None = None
    first: Name | None = None
    catching_up: bool = False  # the request has been met: from now on, only add what follows the commits that are there
    embed: bool = True
    include: list[str] = []
    exclude: list[str] = []
    local_only: bool = False
    local_only_lifted: bool = False  # by an admin, so it is not taken over from another index of the same code
    agreed_space: str | None = None  # the vectors that someone last asked for; a provider is paid for no others


class IndexRequest(BaseModel):
    source: Source
    name: Name | None = Field(None, description="Defaults to the last part of `source`.")
    since: Name | None = Field(None, description="Add this revision, whole, and what follows it.")
    max_commits: int | None = Field(None, ge=1, le=2**31 - 1, description="Add only the newest commits.")
    first: Name | None = Field(None, description="A revision to make searchable along with the tip.")
    embed: bool = True
    embed_only: bool = Field(
        False, description="Fetch nothing; add the vectors that are missing, also those of a new embedder."
    )
    keep_scope: bool = Field(
        False,
        description="Only catch up: add no repository, and keep the default branch, `embed`, and where history starts.",
    )
    include: Globs | None = Field(None, description="Gitignore-style globs; the last ones stay if left out.")
    exclude: Globs | None = None
    local_only: bool | None = Field(None, description="Send none of it to any provider. Stays as it was if left out.")
    exists: bool | None = Field(None, description="False only adds a repository, and true only changes one.")

    @property
    def only_catches_up(self) -> bool:
        """Whether it asks for no more than polling does by itself."""
        choices = (self.include, self.exclude, self.local_only)
        return self.keep_scope and not self.embed_only and all(choice is None for choice in choices)


class IndexCall(IndexRequest):
    sealed_token: str | None = None  # in hex, and sealed for the way: Redis never holds the token itself


class Job(BaseModel):
    stage: Stage
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    done: int
    total: int
    error: str | None

    @property
    def unfinished(self) -> bool:
        return self.state in ("queued", "running")


class RepoStatus(BaseModel):
    name: str
    source: str
    local_only: bool
    embed: bool = Field(description="Whether it gets vectors.")
    include: list[str]
    exclude: list[str]
    default_branch: str | None
    commit: str | None = Field(description="The default branch's tip; null until it is searchable.")
    commits: int = Field(description="How many commits are indexed.")
    pending: int = Field(description="How many jobs are unfinished.")
    jobs: list[Job]
    pool: str
    organisation: str | None
    upstream: Upstream | None = Field(description="In its organisation. Only an active one is kept up to date.")
    fetched_at: datetime | None = Field(description="When its refs were last read in.")
    checked_at: datetime | None = Field(description="When it was last compared with its source.")
    check_error: str | None = Field(description="Why the last attempt at that failed.")
    webhook_path: str | None
    webhook_delivered_at: datetime | None


class RepoPage(BaseModel):
    repos: list[RepoStatus]
    total: int
    notice: str | None = Field(
        None, description="Why a signed-in member may be missing some.", exclude_if=lambda notice: not notice
    )


class Removed(BaseModel):
    removed: str


class JobChoice(BaseModel):
    stage: Stage | None = Field(None, description="Every stage if left out.")


class CheckReposRequest(BaseModel):
    repo_ids: list[int]


class CheckedRepos(BaseModel):
    indexing: list[int]  # those with new refs that the tip job has yet to take in
    errors: dict[int, str]
    stamps: dict[int, str]  # of those that are up to date. They stay so while `stamp_of_local` gives the same


class KnownCommitsRequest(InRepo):
    commits: Annotated[list[Name], Field(max_length=1000)]


class KnownCommits(BaseModel):
    commits: list[str] = Field(description="Those of the given full hashes that are searchable, in the order given.")


class EmbeddingPlan(BaseModel):
    provider: str = Field(description='"local", or a hosted provider.')
    model: str
    passages: int = Field(description="That lack a vector: of every version, or for a local model of the tip.")
    tip_passages: int = Field(description="Those of them that are at the tip. Always counted in full.")
    sampled: bool = Field(description="Whether the rest were estimated from a sample of the history.")
    tokens: int = Field(description="Estimated from the length of the text, on the high side.")
    cost: float | None = Field(description="Of those tokens, in US dollars; null if the model's price is unknown.")


class IndexPlan(BaseModel):
    """What an index request would do."""

    name: str
    commit: str
    commits: int = Field(description="Commits within the request's scope.")
    new_commits: int
    files: int = Field(description="Files at the tip.")
    embedding: EmbeddingPlan | None = Field(description="Null if the request makes no vectors.")


class CoverageRequest(BaseModel):
    source: Source
    include: Globs | None = None
    exclude: Globs | None = None


class CoverageGroup(BaseModel):
    treatment: Literal["symbols", "whole", "skipped"]
    language: str | None
    reason: str | None
    explanation: str | None
    files: int
    bytes: int
    examples: list[str] = Field(description="The first few paths.")


class RoleGroup(BaseModel):
    role: FileRole
    files: int
    bytes: int
    examples: list[str] = Field(description="The first few paths.")


class Coverage(BaseModel):
    commit: str
    files: int
    groups: list[CoverageGroup]
    roles: list[RoleGroup] = Field(description="What the files that hold text are for, which weighs in ranking.")


INDEX = Call("ingest.index", IndexCall, RepoStatus)
PLAN = Call("ingest.plan", IndexRequest, IndexPlan, timeout=600)
COVERAGE = Call("ingest.coverage", CoverageRequest, Coverage, timeout=600)
CHECK_REPOS = Call("ingest.check_repos", CheckReposRequest, CheckedRepos, timeout=10)
KNOWN_COMMITS = Call("retrieve.known_commits", KnownCommitsRequest, KnownCommits)
