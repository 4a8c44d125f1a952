"""One real stack serves the whole run; each test gets a tenant of its own in it."""

import pytest

from tests.clients import Tenant
from tests.packaging.installing import checkout_copy, from_wheel, open_folder
from tests.repositories import GitRepo
from tests.stack.harness import Stack

__all__ = ["checkout_copy", "from_wheel", "open_folder"]  # one wheel for the whole run


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("home")) as running:
        yield running


@pytest.fixture
def tenant(stack):
    return Tenant(stack)


@pytest.fixture
def repo(tmp_path):
    return GitRepo(tmp_path / "project")
