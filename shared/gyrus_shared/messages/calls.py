"""What all calls have in common."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, Field, TypeAdapter, model_validator

from gyrus_shared.errors import InvalidRequest

Request = TypeVar("Request", bound=BaseModel)
Reply = TypeVar("Reply", bound=BaseModel)


@dataclass(frozen=True)
class Call(Generic[Request, Reply]):
    """Something that a service answers while its caller waits. Calls are idempotent, so one may be sent twice."""

    name: str  # "<service>.<verb>"
    request: type[Request]
    reply: type[Reply]
    timeout: int = 50

    @property
    def service(self) -> str:
        return self.name.partition(".")[0]


@dataclass(frozen=True)
class StreamedCall(Call[Request, Reply]):
    """A call that sends text ahead of its reply. It runs at most once, and stops when its caller leaves."""


Role = Literal["read", "write", "admin"]  # each may do what those before it may


class Caller(BaseModel):
    """Set by the gateway from the key. A request can only give up the use of providers, or of time."""

    tenant_id: int
    key_id: int | None = None  # None for background work
    member_id: int | None = None
    role: Role = "read"
    repo_ids: tuple[int, ...] | None = None  # the key's grants; None for every repository
    local_only: bool = False  # it treats every repository as local-only
    max_wait: int | None = None  # seconds, after which it would rather be told how far an index has got


class Envelope(BaseModel):
    call_id: str
    request_id: str
    sent_at: float
    caller: Caller
    request: dict[str, Any]


_SURROGATE = re.compile("[\ud800-\udfff]")


def _storable(value: str) -> str:
    if "\0" in value:
        raise ValueError("must not contain a NUL character")
    if _SURROGATE.search(value):
        raise ValueError("is not valid Unicode")
    return value


Storable = AfterValidator(_storable)
Name = Annotated[str, Field(min_length=1, max_length=1024), Storable]


_DATETIME = TypeAdapter(datetime)
_UNIX_TIME = re.compile(r"[0-9]{10}([0-9]{3})?(\.[0-9]+)?")  # in seconds or milliseconds, from 2001 on
_ISO_DAY = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{8})($|[T _])")
_DATE_AND_HOUR = re.compile(r"(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9][0-2][0-9]")


def _in_utc(moment: datetime) -> datetime:
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if not datetime(1970, 1, 1, tzinfo=UTC) <= moment < datetime(3000, 1, 1, tzinfo=UTC):
        raise ValueError("must lie between the years 1970 and 2999, in UTC")
    return moment.astimezone(UTC)


def _read_moment(given: object) -> datetime:
    """pydantic alone takes any run of digits for a Unix time, which puts 20261203 in 1970."""
    if isinstance(given, datetime):
        return given
    written = str(given).strip().upper()
    if _UNIX_TIME.fullmatch(written) and not _DATE_AND_HOUR.fullmatch(written):
        return _DATETIME.validate_python(written)
    if _ISO_DAY.match(written):
        with suppress(ValueError):
            return datetime.fromisoformat(written)
    raise ValueError("must be a date such as 2025-03-31 or 2025-03-31T09:00Z")


Moment = Annotated[datetime, BeforeValidator(_read_moment), AfterValidator(_in_utc)]


class InRepo(BaseModel):
    repo: Name | None = Field(None, description="May be left out when the key sees exactly one repository.")

    @property
    def routed_by(self) -> str | None:
        """The repository whose pool answers."""
        return self.repo


class AtRevision(InRepo):
    at: Name | None = Field(
        None,
        validation_alias=AliasChoices("at", "to_commit"),
        description="A hash, tag, branch, REV~n, ISO date or overlay; the default branch's tip if left out. "
        "Alias: to_commit.",
    )

    @model_validator(mode="before")
    @classmethod
    def _one_revision(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("at") and given.get("to_commit") not in (None, given["at"]):
            raise InvalidRequest("`at` and `to_commit` mean the same. Give one; a range starts at `from_commit`.")
        return given
