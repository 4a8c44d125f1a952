"""The released Gyrus, taken from this repository's history and run with the present environment's packages."""

import os
import subprocess

import pytest

from tests.harness import CHECKOUT, Stack

RELEASED = "724d393"


def released_stack(home, folder):
    """Unpacks the release into `folder`, and gives a stack whose commands and services run from there."""
    if _git("cat-file", "-e", f"{RELEASED}^{{commit}}").returncode:
        pytest.skip(f"This checkout's history lacks the released commit, {RELEASED}. Run `git fetch --unshallow`.")
    archive = _git("archive", RELEASED, "cli", "services", "shared")
    assert archive.returncode == 0, archive.stderr
    folder.mkdir()
    subprocess.run(["tar", "--extract", "--directory", folder], input=archive.stdout, check=True)
    packages = [folder / "cli", folder / "shared", *(folder / "services").iterdir()]
    return Stack(home, {"PYTHONPATH": os.pathsep.join(map(str, packages))})


def _git(*arguments):
    # In CI the checkout may belong to another user, which git would refuse.
    return subprocess.run(["git", "-c", f"safe.directory={CHECKOUT}", *arguments], cwd=CHECKOUT, capture_output=True)
