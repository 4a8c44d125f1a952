import pytest

from tests.clients import Operator


@pytest.fixture(scope="session")
def operator(stack):
    return Operator(stack)
