import pytest

from tests.inside import connected_to


@pytest.fixture(scope="module")
def connected(stack):
    with connected_to(stack):
        yield
