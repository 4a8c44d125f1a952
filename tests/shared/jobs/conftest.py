import pytest

from tests.inside import connected_to


@pytest.fixture(autouse=True)
def inside(stack):
    with connected_to(stack):
        yield
