import pytest

from tests.ingest.forges.conftest import forge
from tests.ingest.repos.steps import PAY
from tests.memory.conftest import owner

__all__ = ["forge", "owner"]


@pytest.fixture
def project(repo):
    """Three commits, with `charge_card` at the tip."""
    repo.commit({"README": "Payments\n"})
    repo.commit({"pay.py": PAY.format(2)})
    repo.commit({"README": "Payments, with retries\n"})
    return repo
