import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]


def git(folder, *args):
    identity = ["-c", "user.name=Test Author", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *args], cwd=folder, text=True)


def new_environment(folder, *requirements):
    """Install into a new virtual environment, and return its `gyrus` command."""
    # The system's Python if it will do: ours may lie in a home that other users cannot read.
    system = Path(f"/usr/bin/python3.{sys.version_info.minor}")
    subprocess.run([system if system.exists() else sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
    subprocess.run([*pip, "install", "--quiet", *requirements], check=True, umask=0o022)
    return folder / "bin/gyrus"
