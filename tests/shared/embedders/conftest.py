import pytest

from tests.shared.providers.environment import configure
from tests.standins.embedder import StandinEmbedder

__all__ = ["configure"]


@pytest.fixture(scope="session")
def standin_embedder():
    with StandinEmbedder() as running:
        yield running


@pytest.fixture
def embedder(standin_embedder):
    standin_embedder.reset()
    return standin_embedder
