"""Gyrus installed outside the checkout, and run as the users that people run it as."""

import os
import pwd
import shutil
import stat
import subprocess
import sys

import pytest

from tests.harness import Stack
from tests.system.packaging.installing import git, new_environment, uv

pytestmark = pytest.mark.full
needs_root = pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("setpriv"), reason="changes user with setpriv")

DOCKER_CAPABILITIES = (
    "-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+net_bind_service,+net_raw,"
    "+sys_chroot,+mknod,+audit_write,+setfcap"
)


def index_and_retrieve(stack, repository, *, embed=False):
    try:
        status = stack.json("index", ".", *([] if embed else ["--no-embed"]), cwd=repository)
        assert [job for job in status["jobs"] if job["error"]] == []
        reply = stack.json("retrieve", "How is an invoice refunded?", cwd=repository)
        assert (reply["evidence"][0]["file"], reply["evidence"][0]["symbol"]) == (
            "services/billing.py",
            "refund_invoice",
        )
        if embed:
            assert reply["warnings"] == []
        assert stack.json("down") == {"stopped": True}
        assert not stack.processes()
    finally:
        stack.stop()


def test_from_a_wheel(from_wheel, repository, tmp_path):
    index_and_retrieve(Stack(tmp_path / "home", command=[from_wheel]), repository)
    assert git(repository, "status", "--porcelain", "--ignored") == ""


def test_with_a_plain_pip_install_and_no_lock(checkout_copy, open_folder, repository, tmp_path):
    gyrus = new_environment(open_folder / "from-git", f"git+{checkout_copy.as_uri()}")
    index_and_retrieve(Stack(tmp_path / "home", command=[gyrus]), repository, embed=True)


@pytest.mark.long
def test_with_the_oldest_dependencies_that_are_allowed(checkout_copy, open_folder, repository, tmp_path):
    folder = open_folder / "oldest"
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, "--resolution", "lowest-direct", checkout_copy)
    index_and_retrieve(Stack(tmp_path / "home", command=[folder / "bin/gyrus"]), repository, embed=True)


@needs_root
def test_as_an_ordinary_user(from_wheel, repository):
    user = pwd.getpwnam("nobody")
    for path in (repository.parent, *repository.parent.rglob("*")):
        os.chown(path, user.pw_uid, user.pw_gid)
    become = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]
    env = {"HOME": repository.parent, "XDG_CACHE_HOME": None, "XDG_CONFIG_HOME": None, "HF_HOME": None}
    stack = Stack(repository.parent / "home", env, command=[*become, from_wheel], own_servers=True)

    index_and_retrieve(stack, repository)

    assert (stack.home / "servers").is_dir()
    unwritable = stack.run("up", env={"GYRUS_HOME": from_wheel.parent / "home"})
    assert unwritable.returncode == 1
    assert "Permission denied" in unwritable.stderr
    assert "Traceback" not in unwritable.stderr


@needs_root
def test_as_root_under_a_closed_folder_with_a_containers_capabilities(from_wheel, repository):
    closed = repository.parent / "root"
    closed.mkdir(0o700)
    command = ["setpriv", f"--bounding-set={DOCKER_CAPABILITIES}", from_wheel]
    stack = Stack(closed / "home", command=command, own_servers=True)

    index_and_retrieve(stack, repository)

    assert stat.S_IMODE(closed.stat().st_mode) == 0o700
    assert (stack.layout.data / "PG_VERSION").exists()


@needs_root
def test_other_users_are_kept_out_of_an_open_home(from_wheel, repository):
    home = repository.parent / "home"
    home.mkdir(0o755)
    with Stack(home, command=[from_wheel], own_servers=True) as stack:
        assert (home / "servers").is_dir()
        for path in (stack.layout.data / ".s.PGSQL.5432", stack.layout.run / "redis.sock", stack.layout.key_file):
            assert path.exists()
            access = subprocess.run(["test", "-r", path, "-o", "-w", path], user="nobody", extra_groups=[], group=65534)
            assert access.returncode == 1
