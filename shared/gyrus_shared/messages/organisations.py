"""Organisations on a forge, git credentials and webhooks."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator

from gyrus_shared.messages.calls import Call, Name, Storable
from gyrus_shared.messages.removal import NoteCounts, RemovalOptions
from gyrus_shared.messages.repos import Globs, IndexRequest
from gyrus_shared.validation import in_the_form

DEFAULT_USERNAME = "x-access-token"

ForgeKind = Literal["github", "gitlab", "gitea"]
Url = Annotated[str, Field(min_length=1, max_length=500), Storable]
# It goes into an HTTP header.
Token = Annotated[str, Field(max_length=4096, pattern=r"^[!-~]+$"), in_the_form("printable ASCII, with no spaces")]


class Selection(BaseModel):
    """Which of an organisation's repositories to index, and how."""

    include: Globs = Field([], description="Gitignore-style globs, over a repository's path within the organisation.")
    exclude: Globs = []
    forks: bool = False
    archived: bool = False
    embed: bool = True
    local_only: bool = Field(False, description="Send none of them to any provider.")


class NewOrganisation(Selection):
    url: Url = Field(description="Its page, such as https://github.com/NAME or https://gitlab.com/GROUP/SUBGROUP.")
    name: Name | None = Field(None, description="Defaults to the last part of `url`.")
    forge: ForgeKind | None = Field(None, description="Needed unless the host's name says. Forgejo is `gitea`.")
    api_url: Url | None = Field(None, description="Only where the forge's API is not in its usual place.")


class GitHubApp(BaseModel):
    id: str = Field(pattern=r"^[\w.]{1,64}$", description="Its app id or its client id.")
    private_key: Annotated[str, Field(max_length=16_384, description="The text of its .pem file."), Storable]


class OrganisationSecret(BaseModel):
    """To list and fetch with. It is stored encrypted and never shown."""

    token: Token | None = None
    app: GitHubApp | None = Field(None, description="In place of a token.")

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if self.token and self.app:
            raise ValueError("give a token or an app, not both")
        return self


class SealedSecret(BaseModel):
    """A token or an app's key, in hex and sealed for IN_TRANSIT: Redis never holds the secret itself."""

    sealed: str
    app_id: str | None


class OrganisationRequest(OrganisationSecret, NewOrganisation):
    pass


class SelectionChanges(BaseModel):
    """What is left out stays as it is."""

    rename: Name | None = Field(None, description="Its new name. Its repositories keep theirs.")
    include: Globs | None = None
    exclude: Globs | None = None
    forks: bool | None = None
    archived: bool | None = None
    embed: bool | None = None
    local_only: bool | None = None
    forget_token: bool = Field(False, description="Delete its token, or its app's key.")
    restore_removed: bool = Field(False, description="Add again the repositories that were deleted one by one.")


class OrganisationChanges(OrganisationSecret, SelectionChanges):
    pass


class AddOrganisation(NewOrganisation):
    secret: SealedSecret | None


class UpdateOrganisation(SelectionChanges):
    name: str
    secret: SealedSecret | None


class PruneOrganisation(RemovalOptions):
    name: str


class OrganisationRemovalOptions(RemovalOptions):
    delete_repos: bool = Field(False, description="Remove the repositories that it added, too.")


class RemoveOrganisation(OrganisationRemovalOptions):
    name: str


class RepoCounts(BaseModel):
    """Of the repositories that were added. One may count under several heads."""

    total: int
    searchable: int
    awaited: int = Field(description="Whose tip is on its way for the first time, with no setback so far.")
    indexing: int = Field(description="With an unfinished job.")
    failed: int = Field(description="With a failed job, or whose last check for new commits failed.")
    empty: int
    archived: int
    excluded: int
    missing: int


class OrganisationStatus(Selection):
    name: str
    forge: ForgeKind
    url: str
    api_url: str
    has_token: bool = Field(description="Or an app's key.")
    app_id: str | None
    webhook_path: str | None
    webhook_delivered_at: datetime | None
    state: Literal["queued", "listing", "rate_limited", "listed", "failed"]
    listed_at: datetime | None = Field(description="When it was last listed in full.")
    next_listing_at: datetime
    error: str | None
    repos: RepoCounts
    skipped: int = Field(description="How many repositories the forge lists that were not added.")


class OrganisationPage(BaseModel):
    organisations: list[OrganisationStatus]
    total: int


class Skipped(BaseModel):
    id: int = Field(description="The forge's.")
    path: str
    reason: str


class SkippedPage(BaseModel):
    skipped: list[Skipped]
    total: int


class Pruned(NoteCounts):
    deleted_repos: list[str]
    kept_repos: list[str] = Field(
        [], description="Those that stay because they were added by hand.", exclude_if=lambda names: not names
    )


class OrganisationRemoved(Pruned):
    removed: str


class CredentialTerms(BaseModel):
    url: Url = Field(description="A host, or the start of repositories' URLs. The longest that fits is used.")
    username: str = Field(DEFAULT_USERNAME, max_length=200, pattern=r"^[!-9;-~]+$")
    force: bool = Field(False, description="Even if it cannot read a repository that can be read without it.")


class CredentialRequest(CredentialTerms):
    token: Token


class SetCredential(CredentialTerms):
    sealed_token: str


class IndexRequestWithToken(IndexRequest):
    token: Token | None = Field(None, description="For this URL. It is stored only if the request succeeds with it.")


class StoredCredential(BaseModel):
    id: int
    url: str
    username: str
    created_at: datetime


class CredentialPage(BaseModel):
    credentials: list[StoredCredential]
    total: int


class WebhookRequest(BaseModel):
    secret: Annotated[Token, Field(min_length=16)] | None = Field(
        None, description="Your own, or GitLab's signing token (whsec_…). One is made if left out."
    )


class Webhook(BaseModel):
    path: str = Field(description="On the gateway. Give the forge this URL.")
    secret: str | None = Field(description="Shown this once, and only if it was made here.")


IN_TRANSIT = "in transit"

SET_CREDENTIAL = Call("ingest.set_credential", SetCredential, StoredCredential, timeout=120)
ADD = Call("ingest.add_organisation", AddOrganisation, OrganisationStatus)
UPDATE = Call("ingest.update_organisation", UpdateOrganisation, OrganisationStatus)
PRUNE = Call("ingest.prune_organisation", PruneOrganisation, Pruned, timeout=600)
REMOVE = Call("ingest.remove_organisation", RemoveOrganisation, OrganisationRemoved, timeout=600)
