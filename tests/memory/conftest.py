import pytest

from tests.memory.members import Member


@pytest.fixture
def owner(tenant):
    return Member.founding(tenant)
