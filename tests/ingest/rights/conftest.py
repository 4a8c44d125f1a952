import pytest

from tests.ingest.forges.steps import allow
from tests.standins.readers import Organisation


def _running(kind, tenant):
    with Organisation(kind) as forge:
        allow(tenant, hosts=[forge.host])
        yield forge
        allow(tenant, hosts=[])  # its port is about to be anyone's


@pytest.fixture
def github(tenant):
    yield from _running("github", tenant)


@pytest.fixture
def gitlab(tenant):
    yield from _running("gitlab", tenant)
