"""One stack takes every fault in turn, so each case also shows that the last left nothing broken."""

import pytest

from tests.harness import Stack, eventually
from tests.standins.forge import Forge
from tests.system.faults.gates import Holder, NoHolder, install_row_gates
from tests.system.faults.models import GatedJudge, GatedWriter
from tests.system.faults.victims import is_whole
from tests.system.faults.work import LATE_SCOPE, Sources, Work


@pytest.fixture(scope="module")
def models():
    with GatedJudge() as judge, GatedWriter() as writer:
        yield {"judge": judge, "writer": writer}


@pytest.fixture(scope="module")
def stack(tmp_path_factory, models):
    env = models["judge"].env() | models["writer"].env() | {"GYRUS_JUDGE_RATE": 1000}
    with Stack(tmp_path_factory.mktemp("home"), env) as running:
        install_row_gates(running)
        yield running


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    with Forge(tmp_path_factory.mktemp("forge")) as forge:
        yield Sources.make(tmp_path_factory.mktemp("sources"), forge)


@pytest.fixture(scope="module")
def undisturbed(stack, sources):
    work = Work(stack, sources)
    work.fall_due(LATE_SCOPE)
    work.start(NoHolder())
    eventually(lambda: not work.unfinished())
    return work


@pytest.fixture
def hold(stack, models):
    eventually(lambda: is_whole(stack))  # a case that failed may have left it restarting
    yield (holder := Holder(stack, **models))
    holder.open_all()
