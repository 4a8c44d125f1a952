import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.packaging.installing import CHECKOUT, git, new_environment


@pytest.fixture(scope="session")
def open_folder():
    """Outside the checkout and, unlike pytest's own folders, open to other users."""
    with tempfile.TemporaryDirectory(prefix="gyrus-test-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="session")
def source(open_folder):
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
def from_wheel(source, open_folder):
    """The `gyrus` command, installed as the Dockerfile installs it."""
    wheels = open_folder / "wheels"
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "--wheel-dir", wheels, source], check=True)
    return new_environment(open_folder / "from-wheel", "--constraint", source / "requirements.lock", *wheels.iterdir())


@pytest.fixture
def repository(open_folder):
    """A user's project whose folders and modules are named like Gyrus's, and must never be imported."""
    folder = Path(tempfile.mkdtemp(dir=open_folder)) / "their project"
    trap = "raise SystemExit('the repository was imported')\n"
    files = dict.fromkeys(("shared/__init__.py", "services/__init__.py", "gyrus_shared/__init__.py", "celery.py"), trap)
    files["services/billing.py"] = "def refund_invoice(invoice):\n    return -invoice.total\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Refund invoices")
    folder.parent.chmod(0o755)
    return folder
