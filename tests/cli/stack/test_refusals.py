"""What cannot work is refused with its cause, and leaves nothing running."""

import socket
import subprocess
import sys

import psycopg
import pytest

from gyrus_cli.stack import identity, install, launcher, named_servers, postgres, processes, state
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.state import Launch
from gyrus_shared.errors import Unavailable
from gyrus_shared.settings import Settings
from tests.harness import Stack, eventually


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def refusal(stack, *args):
    done = stack.run(*args)
    assert done.returncode == 1
    assert "Traceback" not in done.stderr
    assert not stack.processes()
    return " ".join(done.stderr.split())


def test_a_home_that_cannot_be_made(tmp_path):
    (tmp_path / "file").touch()
    stack = Stack(tmp_path / "file" / "home", own_servers=True)
    assert "as GYRUS_HOME" in refusal(stack, "up")
    assert stack.run("doctor").returncode == 1
    assert stack.json("down") == {"stopped": False}


@pytest.mark.parametrize(
    ("variable", "url"),
    [
        ("GYRUS_DATABASE_URL", "postgresql://gyrus:hidden@127.0.0.1:{port}/gyrus"),
        ("GYRUS_DATABASE_URL", "gyrus:hidden"),
        ("GYRUS_REDIS_URL", "redis://:hidden@127.0.0.1:{port}"),
        ("GYRUS_REDIS_URL", "hidden"),
    ],
)
def test_a_named_server_that_cannot_be_reached(tmp_path, closed_port, variable, url):
    message = refusal(Stack(tmp_path / "home", {variable: url.format(port=closed_port)}), "up")
    assert variable in message
    assert "hidden" not in message


def test_a_named_postgres_without_pgvector(tmp_path):
    home, uid = Home(tmp_path / "home"), postgres.server_id()
    home.create()
    prefix = install.shared_folder() / f"postgres-{install.POSTGRES_MAJOR}"
    install.ensure_installed(prefix, Settings(home=home.path).conda_channel)
    postgres.ensure_data(home, prefix, uid)
    launcher.spawn_supervisor(home, Launch(0, {}, "", 0, {}), [postgres.program(home, prefix, uid)])
    try:
        pid_file = home.data / "postmaster.pid"
        eventually(lambda: pid_file.exists() and b"ready" in pid_file.read_bytes())
        url = postgres.url(home, postgres.OWNER)
        with psycopg.connect(url) as db:  # the programs are shared, so the extension is hidden rather than removed
            db.execute("ALTER VIEW pg_available_extensions RENAME TO every_extension")
            db.execute("CREATE VIEW pg_available_extensions AS SELECT * FROM every_extension WHERE name <> 'vector'")
        with pytest.raises(Unavailable, match="has no pgvector"):
            named_servers.check(Settings(home=home.path, database_url=url))
    finally:
        processes.stop_all(home)


def test_an_unreachable_channel(tmp_path, closed_port):
    prefix = tmp_path / "servers" / "postgres"
    with pytest.raises(Unavailable, match=r"(?s)Cannot install Postgres and Redis.*GYRUS_CONDA_CHANNEL") as caught:
        install.ensure_installed(prefix, f"http://user:hidden@127.0.0.1:{closed_port}/channel")
    assert "hidden" not in str(caught.value)
    assert not install.installed(prefix)


@pytest.mark.full
def test_an_interrupted_install_is_done_again(tmp_path):
    prefix = tmp_path / "servers" / "postgres"
    (prefix / "bin").mkdir(parents=True)
    for name in ("postgres", "initdb", "redis-server"):
        (prefix / "bin" / name).touch()
    install.ensure_installed(prefix, Settings(home=tmp_path).conda_channel)
    assert f" {install.POSTGRES_MAJOR}." in subprocess.check_output([prefix / "bin/postgres", "--version"], text=True)


def test_data_of_another_postgres_is_left_alone(tmp_path):
    stack = Stack(tmp_path / "home")
    stack.layout.data.mkdir(parents=True)
    (stack.layout.data / "PG_VERSION").write_text("12\n")
    assert "made by Postgres 12" in refusal(stack, "up")
    assert (stack.layout.data / "PG_VERSION").exists()


def test_a_home_that_an_unseen_stack_holds_is_left_alone(tmp_path):
    stack = Stack(tmp_path / "home")
    stack.layout.create()
    with state.locked(stack.layout.run / "supervisor.lock"):
        assert "in use" in refusal(stack, "up")


def test_an_unknown_log_is_wrong_usage(tmp_path):
    done = Stack(tmp_path / "home").run("logs", "nothing")
    assert done.returncode == 2
    assert "gateway" in done.stderr


def test_only_up_restarts_for_a_setting_that_the_caller_leaves_unset(tmp_path):
    started_with = Settings(home=tmp_path, cache_mb=64)
    launch = Launch(0, {}, identity.installation(), 0, identity.digests(started_with))
    assert identity.difference(launch, Settings(home=tmp_path, api_key="any"), exact=False) is None
    assert "GYRUS_CACHE_MB" in identity.difference(launch, Settings(home=tmp_path), exact=True)
    assert "GYRUS_CACHE_MB" in identity.difference(launch, Settings(home=tmp_path, cache_mb=65), exact=False)
    assert "code" in identity.difference(launch, started_with, exact=True)


def test_the_commands_and_the_supervisor_import_nothing_heavy():
    script = "import sys, gyrus_cli.commands.stack, gyrus_cli.stack.supervisor; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split()
    assert not {"pydantic", "rattler", "psycopg", "httpx", "redis"} & set(loaded)
