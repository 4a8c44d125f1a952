"""Settings, read from `GYRUS_*` variables and from `GYRUS_HOME/.env`, never from the working directory."""

import functools
import os
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from gyrus_shared.errors import BadInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="GYRUS_", env_ignore_empty=True, env_file_encoding="utf-8-sig", extra="ignore", frozen=True
    )

    home: Path

    # A team's gateway, used instead of the local stack.
    url: str | None = None
    api_key: str | None = None

    database_url: str | None = None
    migration_database_url: str | None = None  # the schema's owner; defaults to `database_url`
    redis_url: str | None = None
    first_key: str | None = None  # migrating makes the tenant `local` with this key

    conda_channel: str = "conda-forge"  # where the local stack gets Postgres and Redis: a name or a mirror's URL
    local_model: str = "Xenova/all-MiniLM-L6-v2"  # a hub name or a folder
    local_roots: Annotated[tuple[Path, ...], NoDecode] = ()  # folders whose repositories may be indexed by path
    cache_mb: int = 512  # the retrieve worker's cache of commits
    metrics_address: str | None = None  # HOST:PORT on which this process serves Prometheus metrics

    @field_validator("local_roots", mode="before")
    @classmethod
    def _split_like_path(cls, value: object) -> object:
        return value.split(os.pathsep) if isinstance(value, str) else value


@functools.cache
def settings() -> Settings:
    home = Path(os.environ.get("GYRUS_HOME") or platformdirs.user_data_dir("gyrus")).expanduser().resolve()
    try:
        return Settings(home=home, _env_file=home / ".env")
    except ValidationError as error:
        problem = error.errors()[0]
        raise BadInput(f"GYRUS_{str(problem['loc'][0]).upper()}: {problem['msg']}") from None
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot read {home / '.env'}: {error}") from None
