"""Settings, read from `GYRUS_*` variables and from `GYRUS_HOME/.env`, never from the working directory."""

import functools
import io
import os
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from dotenv.parser import parse_stream
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from gyrus_shared.errors import BadInput
from gyrus_shared.source.decoding import to_text

Price = Annotated[float, Field(ge=0, allow_inf_nan=False)]  # US dollars per million tokens
Rate = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True)

    home: Path

    # A team's gateway, used instead of the local stack.
    url: str | None = None
    api_key: str | None = None
    working_tree: bool = True  # whether the commands and `gyrus mcp` answer from the files on disk, or from HEAD

    database_url: str | None = None
    migration_database_url: str | None = None  # the schema's owner; defaults to `database_url`
    redis_url: str | None = None
    first_key: str | None = None  # migrating makes the tenant `local` with this key
    public_url: str | None = None  # where browsers reach the web app; several are separated by commas

    # Sign-in. With both a provider and a forge, people sign in with the provider and link their forge account.
    oidc_issuer: str | None = None
    oidc_client_id: str | None = None
    oidc_client_secret: str | None = None
    oidc_groups_claim: str = "groups"
    forge: Literal["github", "gitlab", "gitea", "forgejo"] | None = None
    forge_url: str | None = None
    forge_client_id: str | None = None
    forge_client_secret: str | None = None
    client_hosts: str = "claude.ai,chatgpt.com,vscode.dev,opencode.ai"  # that MCP clients' metadata is read from

    conda_channel: str = "conda-forge"  # where the local stack gets Postgres and Redis: a name or a mirror's URL
    local_model: str = "Xenova/all-MiniLM-L6-v2"  # a hub name or a folder
    local_roots: tuple[Path, ...] = ()  # folders whose repositories may be indexed by path
    git_hosts: str | None = None  # the hosts that may be indexed by URL, separated by commas
    poll_seconds: Annotated[int, Field(ge=10, le=86_400)] = 60  # between looks at a repository for new commits
    poll_budget: Annotated[int, Field(ge=10)] = 1200  # looks an hour, for each host and credential
    lend_git_credentials: bool = False  # whether the tenant `local` may use the ingest worker's own
    secret_key: str | None = None  # seals git credentials; in a rotation, the new one and the old, with a comma
    cache_mb: int = 1024  # the most that a memory worker keeps of notes
    disk_cache_mb: Annotated[int, Field(ge=0)] = 20_000  # the most that a host keeps of the search index
    metrics_address: str | None = None  # HOST:PORT on which this process serves Prometheus metrics

    # Providers. `providers` has their names and defaults, and reads their keys.
    judge: str | None = None
    judge_model: str | None = None
    judge_url: str | None = None
    judge_input_price: Price | None = None
    judge_output_price: Price | None = None
    judge_rate: Rate = 20  # requests a second, by all workers together
    judge_token_rate: Rate = 100_000  # tokens a second

    writer: str | None = None
    writer_model: str | None = None
    writer_url: str | None = None
    ollama_host: str = "127.0.0.1"  # in a container, that is not the machine that runs Ollama
    writer_input_price: Price | None = None
    writer_output_price: Price | None = None
    writer_context: Annotated[int, Field(ge=1024)] | None = None  # the model's window, in tokens
    writer_max_tokens: Annotated[int, Field(ge=1)] = 4096  # the longest answer, reasoning included
    writer_timeout: Annotated[float, Field(gt=0, le=300)] = 60  # seconds of silence after which a stream has failed

    embedder: str | None = None
    embedder_model: str | None = None
    embedder_url: str | None = None
    embedder_input_price: Price | None = None

    @field_validator("local_roots", mode="before")
    @classmethod
    def _split_like_path(cls, value: object) -> object:
        return value.split(os.pathsep) if isinstance(value, str) else value


@functools.cache
def settings() -> Settings:
    home = Path(os.environ.get("GYRUS_HOME") or platformdirs.user_data_dir("gyrus")).expanduser().resolve()
    found = variables(home)
    given = {name: found[variable] for name in Settings.model_fields if (variable := f"GYRUS_{name.upper()}") in found}
    try:
        return Settings.model_validate(given | {"home": home})
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"GYRUS_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None


def variables(home: Path) -> dict[str, str]:
    """The environment, over the home's `.env`. An empty variable counts as unset."""
    given = [*_read_env_file(home / ".env").items(), *os.environ.items()]
    return {name: value.strip() for name, value in given if value.strip()}


def _read_env_file(path: Path) -> dict[str, str]:
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    text = to_text(data)
    if "\0" in text:
        raise BadInput(f"Cannot read {path}: save it as UTF-8.")
    found = {}
    for line in parse_stream(io.StringIO(text, newline=None)):
        if line.error or (line.key and line.value is None):  # never quoted: it may hold a key
            blank = line.original.string.removesuffix(line.original.string.lstrip()).count("\n")
            raise BadInput(f"Line {line.original.line + blank} of {path} is not of the form NAME=VALUE.")
        if line.key and line.value is not None:
            found[line.key.upper()] = line.value
    return found
