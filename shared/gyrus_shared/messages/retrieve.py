"""A question and its evidence."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter

from gyrus_shared.messages.calls import AtRevision, Call, Name, Storable
from gyrus_shared.messages.lookups import Reply
from gyrus_shared.messages.notes import CodeNote
from gyrus_shared.messages.overlays import Uncommitted
from gyrus_shared.messages.overview import Folder
from gyrus_shared.providers import provider
from gyrus_shared.questions import check_question

Profile = Literal["local", "fast", "thorough"]
Fit = Literal["good", "weak", "none"]
FITS: tuple[Fit, ...] = ("good", "weak", "none")
QuestionText = Annotated[str, AfterValidator(check_question), Storable]

DEFAULT_MAX_CHARS = 40_000
WEAK_CHARS = 4000  # at most, where little fits and the size is left to Gyrus
MAX_MISSING = 8
LARGEST_MAX_CHARS = 2_000_000
MAX_REPOS = 50  # that one question may span
LIKELIEST_REPOS = 10  # at most, that are searched where "*" stands for more than that
DEFAULT_LEADS, MAX_LEADS = 20, 400
OUTLINE_LEADS = 260  # what a model is given to choose from
MAX_NAMES = 100  # to read in one call
MAX_COMMITS = 10
MAX_NOTES = 20
HISTORY_SHARE = 0.2  # of `max_chars`: what `commits` and `notes` may add

NOTHING_FITS = "Nothing here fits the question."
ONLY_HISTORY = "Nothing at this commit fits the question; the commits may."
WEAK_FIT = "Little here fits the question: these are only the nearest matches, and what it asks about may not exist."
MISSING_WORDS = "No searched file has these words: "
NOT_ENGLISH = (
    "The question does not seem to be in English, the only language that the embedding model reads. "
    "Its exact words were searched for; ask in English to search by meaning."
)
NO_ROOM = "No match fits in max_chars; see the leads."


def profile_or_default(profile: Profile | None) -> Profile:
    return profile or ("fast" if provider("judge") else "local")


class _Asking(AtRevision):
    question: QuestionText
    max_chars: int | None = Field(
        None,
        ge=1,
        le=LARGEST_MAX_CHARS,
        description="The budget to fill with `code`. Without it, the size follows the evidence, up to 40,000.",
    )
    stop_early: bool = Field(False, description="Let the size follow the evidence within `max_chars` too.")
    max_leads: int = Field(DEFAULT_LEADS, ge=0, le=MAX_LEADS)
    from_commit: Name | None = Field(None, description="A revision: `commits` then holds only later ones.")
    profile: Profile | None = Field(
        None, description="How much the judge reads. Default: `fast` if one is configured, else `local`."
    )

    @property
    def budget(self) -> int:
        return self.max_chars or DEFAULT_MAX_CHARS

    @property
    def fills_budget(self) -> bool:
        return self.max_chars is not None and not self.stop_early


class Lead(BaseModel):
    """A symbol that matched but is not wholly in the evidence, or a short stretch of what is no function."""

    repo: str
    file: str
    symbol: str
    kind: str
    def_key: str
    line: int
    end_line: int
    whole: bool = Field(description="Whether these lines are all of the symbol.")
    uncommitted: Uncommitted = False


class RetrieveRequest(_Asking):
    """A question to one repository."""

    judged_repos: int = Field(1, ge=1, description="How many repositories share the profile's tokens.")
    picked: list[Lead] = Field([], description="The leads of an earlier reply that the writer chose, best first.")

    def budget_for(self, fit: Fit) -> int:
        return self.budget if fit == "good" or self.fills_budget else min(self.budget, WEAK_CHARS)


RepoNames = Annotated[list[Name], Field(min_length=1, max_length=MAX_REPOS)]
_REPO_NAMES = TypeAdapter(RepoNames)


def _names_or_all(given: object) -> object:
    """Checked ahead of the union, which would report one error for each of its alternatives."""
    if given == "*":
        return given
    if not isinstance(given, list):
        raise ValueError('must be a list of names, or "*"')
    return _REPO_NAMES.validate_python(given)


RepoChoice = Annotated[RepoNames | Literal["*"], BeforeValidator(_names_or_all)]


class Question(_Asking):
    """A question to one repository or several."""

    repos: RepoChoice | None = Field(
        None,
        description='Instead of `repo`: several names, or "*" for all that the key sees. Revisions must then be dates, '
        "unless `at` is an overlay of `repo`.",
    )


class Excerpt(BaseModel):
    repo: str
    file: str
    symbol: str
    kind: str = "file"
    def_key: str
    line: int
    end_line: int
    code: str = Field(description="Exactly lines `line` to `end_line` of the file at that commit, secrets masked.")
    score: float = Field(description="From 0 to 1, and comparable between repositories.")
    how: str
    also: list[str] = Field([], description="The other symbols that start in it.")
    matched_lines: list[int] = Field([], description="In the best 15 excerpts: those richest in the question's words.")
    omitted: list[tuple[int, int]] = Field(
        [], description="Where it cuts a function: the first and last of the adjoining lines that the reply lacks."
    )
    uncommitted: Uncommitted = False

    def as_lead(self) -> Lead:
        return Lead(**self.model_dump(include=set(Lead.model_fields)), whole=False)


class RelatedCommit(BaseModel):
    repo: str = ""
    commit: str
    message: str = Field(description="Clipped to fit the budget; /api/commit has all of it.")
    author: str
    date: str
    how: str
    file: str | None = Field(None, description="With `symbol` and `diff`, the change that bears most on the question.")
    symbol: str | None = None
    diff: str | None = None


class Retrieved(BaseModel):
    question: str
    commit: str | None = Field(description="The commit answered at; null with `repos`.")
    commit_by_repo: dict[str, str] = {}
    profile: Profile = Field("local", description="The one that ranked the evidence: `local` if nothing was judged.")
    fit: Fit = Field("good", description="`weak`: the evidence is only the nearest there is. `none`: there is none.")
    missing: list[str] = Field([], description="The question's words and identifiers that no searched file has.")
    evidence: list[Excerpt]
    folders: list[Folder] = Field([], description="The main ones, for a question about one repository as a whole.")
    commits: list[RelatedCommit] = []
    notes: list[CodeNote] = []
    leads: list[Lead]
    warnings: list[str]
    metrics: dict[str, float] = Field(
        description="Seconds by stage, `total_secs`, and all models' `calls`, `tokens` and `cost`. A judge adds "
        "`pool_secs, follow_secs, judge_secs, judge_rounds, judge_calls, judge_questions, judge_unjudged, "
        "judge_cache_hits, judge_tokens, judge_cost`; a hosted embedder `embedder_calls, embedder_tokens, "
        "embedder_cost`; and a written answer `retrieve_secs, writer_first_token_secs, writer_secs, check_secs, "
        "writer_tokens_per_sec, writer_calls, writer_tokens, writer_cost`. A cost is absent if the model has no "
        "price, and `writer_tokens_estimated` is 1 if its server gave no count."
    )


def text_size(item: CodeNote | RelatedCommit) -> int:
    """What it takes of HISTORY_SHARE."""
    return sum(len(value) for value in vars(item).values() if isinstance(value, str))


def fit_warnings(reply: Retrieved) -> list[str]:
    """What the repository lacks, and why the evidence is poor or empty. They come last."""
    missing = [f"{MISSING_WORDS}{', '.join(reply.missing)}."] if reply.missing else []
    if reply.leads and not reply.evidence:
        return [*missing, NO_ROOM]
    if reply.fit == "good" or NOT_ENGLISH in reply.warnings:
        return missing
    return [*missing, WEAK_FIT if reply.evidence else ONLY_HISTORY if reply.commits else NOTHING_FITS]


def is_fit_warning(warning: str) -> bool:
    return warning in (NO_ROOM, WEAK_FIT, ONLY_HISTORY, NOTHING_FITS) or warning.startswith(MISSING_WORDS)


class ReadRequest(AtRevision):
    names: list[Name] = Field(
        min_length=1,
        max_length=MAX_NAMES,
        description="Each a SYMBOL, PATH, PATH:LINE, PATH:LINE-LINE, PATH:SYMBOL or def_key.",
    )
    question: QuestionText | None = Field(None, description="What is too long is cut to the parts that this needs.")
    max_chars: int = Field(DEFAULT_MAX_CHARS, ge=1, le=LARGEST_MAX_CHARS, description="The budget for all `code`.")


class Read(Reply):
    evidence: list[Excerpt] = Field(description="In the order of `names`.")
    leads: list[Lead] = Field(description="What was asked for and did not fit.")


class ChoiceRequest(BaseModel):
    """Which of the repositories that the caller sees a question is about."""

    question: str


class Choice(BaseModel):
    repos: list[str]  # the likeliest first
    warnings: list[str]
    metrics: dict[str, float]


class RetrieveAcross(BaseModel):
    """A question to several repositories."""

    request: RetrieveRequest
    choice: Choice


CHOOSE_REPOS = Call("retrieve.choose_repos", ChoiceRequest, Choice)
READ = Call("retrieve.read", ReadRequest, Read)
RETRIEVE = Call("retrieve.retrieve", RetrieveRequest, Retrieved)
RETRIEVE_ACROSS = Call("retrieve.retrieve_across", RetrieveAcross, Retrieved, timeout=300)
