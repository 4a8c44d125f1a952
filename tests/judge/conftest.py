from dataclasses import replace

import pytest

from gyrus_judge import sending
from tests.inside import connected_to
from tests.judge.asking import Judge
from tests.standins.judge import StandinJudge


@pytest.fixture
def standin():
    with StandinJudge(requests_per_second=1e6, tokens_per_second=1e9) as running:
        yield running


@pytest.fixture
def connected(stack):
    with connected_to(stack):
        yield


@pytest.fixture
def judge(connected, tenant, standin, monkeypatch):
    monkeypatch.setattr(sending, "RETRIES", replace(sending.RETRIES, first_wait=0.005))
    yield (running := Judge(tenant, standin, monkeypatch))
    running.close()
