"""One real stack serves the whole run; each test gets a tenant of its own in it."""

import secrets

import pytest
from sqlalchemy import make_url, text

from tests.clients import Tenant, engine_for
from tests.harness import Stack
from tests.repositories import GitRepo
from tests.system.packaging.installing import checkout_copy, from_wheel, open_folder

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


@pytest.fixture
def database(stack):
    name = f"scratch_{secrets.token_hex(4)}"
    with engine_for(stack.owner_database_url).execution_options(isolation_level="AUTOCOMMIT").connect() as server:
        server.execute(text(f"CREATE DATABASE {name}"))
        yield make_url(stack.owner_database_url).set(database=name).render_as_string(hide_password=False)
        server.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
