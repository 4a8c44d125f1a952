import tempfile
from pathlib import Path

import pytest

from tests.system.packaging.installing import git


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
