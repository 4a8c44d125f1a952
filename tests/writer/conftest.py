import pytest

from tests.shared.providers.environment import configure
from tests.standins.writer import StandinWriter

__all__ = ["configure"]


@pytest.fixture(scope="session")
def standin():
    with StandinWriter() as running:
        yield running


@pytest.fixture
def writer(standin):
    standin.reset()
    return standin
