import pytest

from tests.ingest.forges.steps import TOKEN
from tests.standins.forge import Forge


@pytest.fixture
def forge(tmp_path):
    with Forge(tmp_path / "forge", token=TOKEN, page_size=2) as running:
        yield running


@pytest.fixture
def open_forge(tmp_path):
    """On another port, and with no token."""
    with Forge(tmp_path / "open-forge") as running:
        yield running
