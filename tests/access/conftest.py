import secrets

import pytest
from sqlalchemy import make_url, text

from tests.clients import Operator, engine_for


@pytest.fixture(scope="session")
def operator(stack):
    return Operator(stack)


@pytest.fixture
def database(stack):
    name = f"scratch_{secrets.token_hex(4)}"
    with engine_for(stack.owner_database_url).execution_options(isolation_level="AUTOCOMMIT").connect() as server:
        server.execute(text(f"CREATE DATABASE {name}"))
        yield make_url(stack.owner_database_url).set(database=name).render_as_string(hide_password=False)
        server.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
