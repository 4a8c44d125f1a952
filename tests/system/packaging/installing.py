import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.harness import CHECKOUT


def git(folder, *args):
    identity = ["-c", "user.name=Test Author", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True)


def uv(*args, **variables):
    """Runs uv as a user would, without the project's settings for `make lock`."""
    command = [sys.executable, "-m", "uv", "--no-config", "--system-certs", *args]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def new_environment(folder, *requirements):
    """Install into a new virtual environment, and return its `gyrus` command."""
    # The system's Python if it will do: ours may lie in a home that other users cannot read.
    system = Path(f"/usr/bin/python3.{sys.version_info.minor}")
    subprocess.run([system if system.exists() else sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", *requirements], check=True, umask=0o022)
    return folder / "bin/gyrus"


@pytest.fixture(scope="session")
def open_folder():
    """Outside the checkout and, unlike pytest's own folders, open to other users."""
    with tempfile.TemporaryDirectory(prefix="gyrus-test-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def checkout_copy(open_folder):
    """The checkout as it is now, as a repository of its own."""
    copy = open_folder / "source"
    for name in git(CHECKOUT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (CHECKOUT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, copy / name)
    git(copy, "init", "--quiet")
    git(copy, "add", "--all")
    git(copy, "commit", "--quiet", "--message", "Snapshot")
    return copy


@pytest.fixture(scope="session")
def from_wheel(checkout_copy, open_folder):
    """The `gyrus` command, installed as the Dockerfile installs it."""
    source, wheels = checkout_copy, open_folder / "wheels"
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", wheels, source], check=True)
    return new_environment(open_folder / "from-wheel", "--constraint", source / "requirements.lock", *wheels.iterdir())
