"""What the supervisor runs: the servers, the migration and the services, each with its environment."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from gyrus_cli.stack import install, postgres
from gyrus_cli.stack.home import Home, secret
from gyrus_cli.stack.state import Launch, Program
from gyrus_shared.providers import providers
from gyrus_shared.settings import Settings


class ServiceProgram(NamedTuple):
    name: str
    niceness: int = 0


SERVICES = (
    ServiceProgram("gateway"),
    ServiceProgram("ingest", niceness=5),  # questions come first; any nicer, and on a busy machine it loses its leases
    ServiceProgram("retrieve"),
    ServiceProgram("review", niceness=5),
    ServiceProgram("memory"),
    ServiceProgram("beat"),
)
OPTIONAL = ("judge", "writer")  # each runs when its role has a provider, and the rest work without it
NAMES = ("supervisor", "postgres", "redis", "migrate", *(service.name for service in SERVICES), *OPTIONAL)

# -P keeps the working directory off the import path.
PYTHON = (sys.executable, "-P", "-m")

# Variables that are about the caller's own project, not about us: git sets the first group for hooks and aliases.
_NOT_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_NAMESPACE"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH", "GIT_IMPLICIT_WORK_TREE"),
    *("GIT_GRAFT_FILE", "GIT_SHALLOW_FILE", "GIT_REPLACE_REF_BASE", "GIT_NO_REPLACE_OBJECTS", "GIT_CONFIG_PARAMETERS"),
    *("CELERY_", "UVICORN_", "WEB_CONCURRENCY", "PROMETHEUS_MULTIPROC_DIR", "PYTHONPATH", "PYTHONINSPECT", "PWD"),
    *("GYRUS_URL", "GYRUS_API_KEY", "GYRUS_FIRST_KEY", "GYRUS_MIGRATION_DATABASE_URL", "GYRUS_METRICS_ADDRESS"),
)


def services(settings: Settings) -> list[ServiceProgram]:
    return [*SERVICES, *(ServiceProgram(each.role) for each in providers(settings) if each.role in OPTIONAL)]


def inherited_env() -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    folders = [Path(entry).resolve() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if Path(__file__).resolve().parents[2] in folders:  # Gyrus itself is found that way, as under Nix
        env["PYTHONPATH"] = os.pathsep.join(map(str, folders))
    return env


def redis_url(home: Home) -> str:
    return f"unix://{home.for_sockets}/run/redis.sock"


def _lends_git_credentials(settings: Settings) -> bool:
    """They are the user's own here, so it does unless told not to."""
    return settings.lend_git_credentials or "lend_git_credentials" not in settings.model_fields_set


def service_env(home: Home, settings: Settings) -> dict[str, str]:
    env = inherited_env() | {"GYRUS_HOME": str(home.path), "GYRUS_REDIS_URL": settings.redis_url or redis_url(home)}
    env["GYRUS_LOCAL_ROOTS"] = os.pathsep.join(map(str, settings.local_roots)) or "/"
    env["GYRUS_GIT_HOSTS"] = settings.git_hosts or "*"
    env["GYRUS_LEND_GIT_CREDENTIALS"] = str(_lends_git_credentials(settings))
    # The home's own key stays at the end, so that naming another key is a rotation.
    env["GYRUS_SECRET_KEY"] = ",".join(filter(None, [settings.secret_key, secret(home.path / "secret-key")]))
    if Path(settings.local_model).is_dir():
        env["GYRUS_LOCAL_MODEL"] = str(Path(settings.local_model).resolve())
    if settings.database_url:
        env["GYRUS_DATABASE_URL"] = settings.database_url
    else:
        env = {name: value for name, value in env.items() if not name.startswith("PG")}  # libpq would obey PGPORT
        env["GYRUS_DATABASE_URL"] = postgres.url(home, postgres.SERVICE)
    return env


def prepare(home: Home, settings: Settings, launch: Launch) -> list[Program]:
    """Install and create what is missing, and list the programs."""
    servers = _prepare_servers(home, settings)
    env = service_env(home, settings)
    named_owner = settings.database_url and (settings.migration_database_url or settings.database_url)
    owner_url = named_owner or postgres.url(home, postgres.OWNER)
    migration = Program(
        name="migrate",
        command=[*PYTHON, "gyrus_cli", "admin", "migrate"],
        env=env | {"GYRUS_MIGRATION_DATABASE_URL": owner_url, "GYRUS_FIRST_KEY": secret(home.key_file, "gyr_")},
        cwd=str(home.run),
        after=None if settings.database_url else "postgres",
        once=True,
    )
    return [*servers, migration, *(_service(home, service, env, launch) for service in services(settings))]


def _prepare_servers(home: Home, settings: Settings) -> list[Program]:
    if settings.database_url and settings.redis_url:
        return []
    uid = None if settings.database_url else postgres.server_id()
    prefix = install.location(home, uid)
    install.ensure_installed(prefix, settings.conda_channel)
    servers = []
    if not settings.database_url:
        postgres.ensure_data(home, prefix, uid)
        servers.append(postgres.program(home, prefix, uid))
    if not settings.redis_url:
        servers.append(_redis(home, prefix))
    return servers


def _redis(home: Home, prefix: Path) -> Program:
    options = {
        "port": "0",
        "unixsocket": "redis.sock",
        "unixsocketperm": "700",
        "save": "",  # Postgres is the truth
        "appendonly": "no",
        "maxmemory-policy": "noeviction",
        "set-proc-title": "no",  # a title would overwrite the mark in its environment
    }
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    return Program("redis", [str(prefix / "bin/redis-server"), *arguments], env={"LC_ALL": "C"}, cwd=str(home.run))


def _service(home: Home, service: ServiceProgram, env: dict[str, str], launch: Launch) -> Program:
    listen = ["--host", "127.0.0.1", "--port", str(launch.port)] if service.name == "gateway" else []
    return Program(
        name=service.name,
        command=[*PYTHON, "gyrus_cli", "serve", service.name, *listen],
        env=env | {"GYRUS_METRICS_ADDRESS": f"127.0.0.1:{launch.metrics_ports[service.name]}"},
        cwd=str(home.run),
        after="migrate",
        niceness=service.niceness,
        forked=True,
    )
