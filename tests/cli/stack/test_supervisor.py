"""The supervisor and the finding of processes, with small programs in place of the services."""

import shutil
import subprocess
import sys

import psutil
import pytest

from gyrus_cli.stack import launcher, logs, processes, state
from gyrus_cli.stack.home import Home
from gyrus_cli.stack.state import Launch, Program
from tests.harness import eventually


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home")
    home.create()
    yield home
    processes.stop_all(home)


def supervise(home, *programs):
    launcher.spawn_supervisor(home, Launch(0, {}, "", 0, {}), list(programs))


def shell(home, name, script, **options):
    return Program(name, ["/bin/sh", "-c", script], {"PATH": "/usr/bin:/bin"}, str(home.path), **options)


def status(home, name):
    return state.load_statuses(home).get(name, state.ProgramStatus())


def written_pid(path):
    return psutil.Process(int(eventually(lambda: path.exists() and path.read_text().strip())))


def test_a_dead_program_is_restarted_and_its_children_are_cleared(home):
    supervise(home, shell(home, "worker", "env -i sleep 600 & [ -e child ] || echo $! > child; wait"))
    child = written_pid(home.path / "child")
    first = eventually(lambda: status(home, "worker").pid)

    psutil.Process(first).kill()

    eventually(lambda: status(home, "worker").pid not in (None, first))
    assert not processes.alive(child)
    assert status(home, "worker").exits == 1


def forked(home, name, script):
    (home.path / f"{name}.py").write_text(f"import os, subprocess, sys, time\n{script}\n")
    env = {"PYTHONPATH": str(home.path), "WHO": name}
    return Program(name, [sys.executable, "-P", "-m", name, "argument"], env, str(home.logs), forked=True)


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere nothing is forked")
def test_a_fork_of_the_template_is_a_program_like_any_other(home):
    say = "print(os.environ['WHO'], sys.argv[1], os.getcwd(), 'numpy' in sys.modules, flush=True)"
    orphan = "subprocess.run('true &', shell=True)"
    supervise(home, forked(home, "one", f"{orphan}; {say}; time.sleep(600)"), forked(home, "two", f"{say}; exit(3)"))

    eventually(lambda: logs.tail(home, "one", 1) and status(home, "two").exits >= 2)

    assert logs.tail(home, "one", 9) == [f"one argument {home.logs} True"]
    assert logs.tail(home, "two", 99)[:2] == [f"two argument {home.logs} {shared}" for shared in (True, False)]
    assert any("two ended with status 3" in line for line in logs.tail(home, "supervisor", 99))
    names = {process.pid: name for process, name in processes.find(home).items()}
    assert names[status(home, "one").pid] == "one"
    assert processes.TEMPLATE not in names.values()
    supervisor = psutil.Process(status(home, "supervisor").pid)
    eventually(lambda: all(map(processes.alive, supervisor.children())))
    supervisor.kill()
    eventually(lambda: not state.supervised(home))
    processes.stop_all(home)
    assert not processes.find(home)


def test_programs_start_by_themselves_if_the_template_fails(home):
    (home.path / "celery.py").write_text("raise ImportError")
    supervise(home, forked(home, "one", "print('started', flush=True); time.sleep(600)"))
    assert eventually(lambda: logs.tail(home, "one", 1)) == ["started"]


def test_the_template_leaves_no_state_to_its_forks():
    script = """if True:
        import threading, psutil, prometheus_client
        from gyrus_cli.stack import template
        from gyrus_shared.settings import settings
        template.import_shared()
        assert not settings.cache_info().currsize and threading.active_count() == 1 and psutil.Process().num_fds() <= 4
        assert not [metric for metric in prometheus_client.REGISTRY.collect() if metric.name.startswith("gyrus")]
    """
    assert subprocess.run([sys.executable, "-P", "-c", script]).returncode == 0


def test_programs_wait_for_those_they_come_after(home):
    ready = home.path / "state"
    supervise(
        home,
        shell(home, "service", "echo service >> order; sleep 600", after="setup"),
        shell(home, "setup", "sleep 0.1; echo setup >> order", after="server", once=True),
        shell(home, "server", "sleep 0.1; echo server >> order; echo ready > state; sleep 600", ready_file=str(ready)),
    )
    eventually(lambda: ready.exists() and "service" in (home.path / "order").read_text())
    assert (home.path / "order").read_text().split() == ["server", "setup", "service"]


def test_a_program_that_cannot_start_is_retried_ever_more_slowly(home):
    supervise(home, Program("missing", [str(home.path / "absent")], {}, str(home.path)))
    eventually(lambda: status(home, "missing").exits >= 3)
    pauses = [float(line.split()[-2]) for line in logs.tail(home, "supervisor", 10) if "again in" in line]
    assert pauses[0] < pauses[1] < pauses[2]
    assert "No such file" in logs.tail(home, "missing", 1)[0]


def test_the_supervisor_is_detached_from_its_caller(home, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/elsewhere/.git")
    monkeypatch.setenv("GIT_SSH_COMMAND", "ssh -4")
    supervise(home)
    supervisor = psutil.Process(eventually(lambda: status(home, "supervisor").pid))
    assert supervisor not in psutil.Process().children(recursive=True)
    assert supervisor.cwd() == str(home.run)
    assert "GIT_DIR" not in supervisor.environ()
    assert supervisor.environ()["GIT_SSH_COMMAND"] == "ssh -4"


def test_stopping_ends_the_orphans_of_a_killed_supervisor_and_nobody_else(home, tmp_path):
    supervise(home, shell(home, "worker", "env -i sleep 600 & echo $! > child; wait"))
    child = written_pid(home.path / "child")
    psutil.Process(eventually(lambda: status(home, "supervisor").pid)).kill()
    eventually(lambda: not state.supervised(home))
    with subprocess.Popen(["sleep", "600"], env=processes.mark(Home(tmp_path / "other"), "worker")) as bystander:
        state.save_statuses(home, {"worker": state.ProgramStatus(bystander.pid)})  # as if the pid had been reused

        processes.stop_all(home)

        survived = bystander.poll() is None
        bystander.kill()
    assert survived
    assert not processes.alive(child)
    assert not processes.find(home)


def test_a_program_that_ignores_the_request_to_stop_is_killed(home, monkeypatch):
    monkeypatch.setattr(processes, "SERVICE_GRACE_SECS", 0.1)
    script = "import signal, time; signal.signal(15, signal.SIG_IGN); print(flush=True); time.sleep(600)"
    env = processes.mark(home, "worker")
    with subprocess.Popen([sys.executable, "-c", script], env=env, stdout=subprocess.PIPE) as stubborn:
        stubborn.stdout.readline()
        processes.stop_all(home)
        assert stubborn.wait() == -9


def test_a_stack_whose_home_is_deleted_stops(home):
    supervise(home, shell(home, "worker", "sleep 600"))
    eventually(lambda: status(home, "worker").pid)
    shutil.rmtree(home.path)
    assert eventually(lambda: not processes.find(home))


def test_logs_are_bounded_and_keep_their_end(home):
    log = logs.path(home, "chatty")
    log.write_text("".join(f"{number:099}\n" for number in range(120_000)))

    supervise(home, shell(home, "chatty", "sleep 600"))

    eventually(lambda: log.stat().st_size == 0)
    assert log.with_suffix(".log.1").stat().st_size <= logs.MAX_BYTES
    assert [int(line) for line in logs.tail(home, "chatty", 2)] == [119_998, 119_999]
