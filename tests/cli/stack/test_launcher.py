"""One real stack, in an awkward home, taken through crashes and restarts."""

import contextlib
import json
import os
import pwd
import signal
import socket
import stat
import subprocess
from dataclasses import replace

import httpx
import psutil
import psycopg
import pytest
import redis

from gyrus_cli.stack import health, install, postgres, processes, state
from gyrus_cli.stack.programs import SERVICES
from tests.harness import Stack, eventually


@pytest.fixture(scope="module")
def first_start(tmp_path_factory):
    """Two commands start a new home at once, over an interrupted initdb, while port 8000 is taken."""
    stack = Stack(tmp_path_factory.mktemp("stack") / ('a long, "odd" $name\'s Köln 100% ' * 5).strip())
    (stack.layout.postgres / "initdb-interrupted" / "base").mkdir(parents=True)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(stack.stop)
        taken = None
        with contextlib.suppress(OSError):
            taken = cleanup.enter_context(socket.create_server(("127.0.0.1", 8000))).getsockname()[1]
        commands = [stack.popen("up", "--json", env={"PGPORT": "1"}) for _ in range(2)]
        outputs = [command.communicate() for command in commands]  # would hang if the stack kept these pipes
        assert [command.returncode for command in commands] == [0, 0], outputs
        yield stack, [json.loads(stdout) for stdout, _ in outputs], taken


@pytest.fixture
def stack(first_start):
    return first_start[0]


def answers(stack):
    with contextlib.suppress(httpx.HTTPError), httpx.Client(base_url=stack.url, trust_env=False) as client:
        key = {"Authorization": f"Bearer {stack.api_key}"}
        return client.get("/health").is_success and client.get("/api/repos", headers=key).is_success
    return False


def test_two_commands_at_once_start_one_stack(first_start):
    stack, (one, other), taken = first_start
    assert one == other
    assert (one["url"], one["api_key"]) == (stack.url, stack.api_key)
    assert not one["url"].endswith(f":{taken}")
    assert sum("started postgres" in line for line in stack.json("logs", "supervisor")["supervisor"]) == 1
    assert not list(stack.layout.postgres.glob("initdb-*"))
    assert answers(stack)


def test_only_the_services_listen_and_only_on_loopback(stack):
    def listening(name):
        sockets = psutil.Process(stack.pid(name)).net_connections("tcp")
        return {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}

    assert all(listening(service.name) == {"127.0.0.1"} for service in SERVICES)
    with psycopg.connect(stack.owner_database_url) as db:
        assert db.execute("SHOW listen_addresses").fetchone() == ("",)
    assert not listening("redis")


def test_secrets_are_private_and_services_get_none_of_the_owners(stack):
    for path in (stack.layout.key_file, stack.layout.run, stack.layout.postgres, stack.layout.logs):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0
    for service in SERVICES:
        env = "\n".join(psutil.Process(stack.pid(service.name)).environ().values())
        assert stack.database_url in env
        assert stack.api_key not in env
        assert postgres.OWNER not in env
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(stack.database_url, user=postgres.OWNER)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root changes user")
def test_under_root_postgres_runs_as_an_id_of_its_own(stack):
    uid = psutil.Process(stack.pid("postgres")).uids().effective
    assert uid not in {user.pw_uid for user in pwd.getpwall()}
    assert stack.layout.data.stat().st_uid == uid


def test_the_servers_are_set_up_for_gyrus(stack):
    expected = {"server_encoding": "UTF8", "fsync": "on", "jit": "off"}
    with psycopg.connect(stack.owner_database_url) as db:
        assert {name: db.execute(f"SHOW {name}").fetchone()[0] for name in expected} == expected
        assert db.info.server_version // 10_000 == install.POSTGRES_MAJOR
    with redis.Redis.from_url(stack.redis_url, decode_responses=True) as client:
        assert client.config_get("save", "maxmemory-policy") == {"save": "", "maxmemory-policy": "noeviction"}
    assert psutil.Process(stack.pid("ingest")).nice() >= 5


def test_doctor_shows_each_process_and_where_its_metrics_are(stack):
    report = stack.json("doctor")
    rows = {row["name"]: row for row in report["processes"]}
    assert report["ok"]
    assert rows["postgres"]["pid"] == stack.pid("postgres")
    for service in SERVICES:
        assert "python_info" in httpx.get(rows[service.name]["metrics_url"], trust_env=False).text
    assert "healthy at" in stack.run("doctor").stdout


def test_every_killed_process_comes_back_by_itself(stack):
    supervisor = stack.pid("supervisor")
    before = {name: stack.pid(name) for name in ("postgres", "redis", *(service.name for service in SERVICES))}
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: all(stack.pid(name) not in (None, pid) for name, pid in before.items()))
    eventually(lambda: answers(stack))
    assert stack.pid("supervisor") == supervisor


def test_it_recovers_from_a_reboot_that_reused_its_pids(stack):
    key = stack.api_key
    with psycopg.connect(stack.owner_database_url) as db:
        db.execute("CREATE TABLE survivor AS SELECT 7 AS number")
    os.kill(stack.pid("supervisor"), signal.SIGKILL)
    for name in {*processes.find(stack.layout).values()}:
        processes.kill(stack.layout, name)
    stack.layout.unlink()
    with subprocess.Popen(["sleep", "600"], user=postgres.server_id()) as bystander:
        for lock in ("postmaster.pid", ".s.PGSQL.5432.lock"):
            path = stack.layout.data / lock
            path.write_bytes(b"%d\n" % bystander.pid + path.read_bytes().partition(b"\n")[2])
        state.save_statuses(
            stack.layout, {name: state.ProgramStatus(bystander.pid) for name in ("supervisor", "gateway")}
        )

        done = stack.run("status", "--json")

        survived = bystander.poll() is None
        bystander.kill()
    assert done.returncode == 0, done.stderr
    assert survived
    assert json.loads(done.stdout)["api_key"] == key
    with psycopg.connect(stack.owner_database_url) as db:
        assert db.execute("SELECT number FROM survivor").fetchone() == (7,)


def test_a_stack_of_another_installation_is_replaced(stack):
    old = stack.processes()
    state.save_launch(stack.layout, replace(state.load_launch(stack.layout), installation="0.0.1 in /elsewhere"))
    done = stack.run("status")
    assert done.returncode == 0
    assert "another version or installation" in done.stderr
    assert not any(map(processes.alive, old))


def test_a_second_home_uses_a_named_postgres_beside_the_first(stack, tmp_path):
    with psycopg.connect(stack.owner_database_url, autocommit=True) as db:
        db.execute("CREATE DATABASE second")
    second_database = stack.owner_database_url.replace("@/postgres", "@/second")
    with Stack(tmp_path / "home", {"GYRUS_DATABASE_URL": second_database}) as second:
        assert second.pid("postgres") is None
        assert second.pid("redis")
        assert second.url != stack.url
        assert answers(second)
        assert second.json("down") == {"stopped": True}
    assert answers(stack)


@pytest.mark.full
def test_the_stack_moves_when_its_port_is_taken_during_a_restart(stack):
    port, supervisor = state.load_launch(stack.layout).port, psutil.Process(stack.pid("supervisor"))
    gateway = psutil.Process(stack.pid("gateway"))
    supervisor.suspend()
    gateway.kill()
    eventually(lambda: not processes.alive(gateway) and health.first_free(port, 0) == port)
    with socket.create_server(("127.0.0.1", port)):
        supervisor.resume()
        assert not stack.json("status")["url"].endswith(f":{port}")
    assert answers(stack)


@pytest.mark.full
def test_with_both_servers_named_nothing_is_installed(stack, tmp_path):
    with psycopg.connect(stack.owner_database_url, autocommit=True) as db:
        db.execute("CREATE DATABASE third")
    named = {
        "GYRUS_DATABASE_URL": stack.database_url.replace("@/postgres", "@/third"),
        "GYRUS_MIGRATION_DATABASE_URL": stack.owner_database_url.replace("@/postgres", "@/third"),
        "GYRUS_REDIS_URL": stack.redis_url + "?db=3",
    }
    with Stack(tmp_path / "home", named, own_servers=True) as third:
        assert answers(third)
        assert third.pid("postgres") is None
        assert third.pid("redis") is None
        assert not (third.home / "servers").exists()


def test_down_leaves_no_process_even_when_the_supervisor_was_killed(stack):
    supervisor = psutil.Process(stack.pid("supervisor"))
    family = supervisor.children(recursive=True)
    supervisor.kill()
    eventually(lambda: not state.supervised(stack.layout))
    assert stack.run("doctor").returncode == 1

    assert stack.json("down") == {"stopped": True}

    assert family
    assert not any(map(processes.alive, family))
    assert not stack.layout.for_sockets.exists()
    assert stack.json("down") == {"stopped": False}


def test_ctrl_c_during_the_start_leaves_nothing_running(stack):
    stack.json("down")
    with stack.popen("up", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as up:
        eventually(lambda: stack.pid("postgres"))
        up.send_signal(signal.SIGINT)
        _, stderr = up.communicate()
    assert up.returncode != 0
    assert "Traceback" not in stderr
    assert not stack.processes()


def test_a_server_that_cannot_start_is_named_with_its_log(stack):
    stack.json("down")
    overrides = stack.layout.data / "postgresql.auto.conf"
    overrides.write_text("max_connections = plenty\n")
    done = stack.run("up")
    overrides.write_text("")
    assert done.returncode == 1
    assert "postgres failed" in done.stderr
    assert "plenty" in done.stderr
    assert not stack.processes()
