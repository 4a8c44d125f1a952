"""What is sent and spent, on a stack that one shell started with providers that have no known price."""

import json

import pytest

from gyrus_cli.stack import identity
from gyrus_cli.stack.state import Launch
from gyrus_shared.settings import settings
from tests.clients import set_cap
from tests.harness import Stack
from tests.shared.embedders.test_hosted import FILES, QUESTION
from tests.standins.embedder import StandinEmbedder
from tests.standins.judge import StandinJudge
from tests.standins.writer import StandinWriter

VOYAGE, OLLAMA = {"GYRUS_EMBEDDER": "voyage"}, {"GYRUS_WRITER": "ollama", "GYRUS_WRITER_MODEL": "any"}


@pytest.fixture(scope="module")
def standins():
    with StandinEmbedder() as embedder, StandinJudge() as judge, StandinWriter() as writer:
        yield embedder, judge, writer


@pytest.fixture(scope="module")
def named(standins):
    embedder, judge, writer = standins
    unpriced = {name: value for name, value in writer.env().items() if "PRICE" not in name}
    return embedder.env("openai-compatible") | judge.env() | unpriced


@pytest.fixture(scope="module")
def stack(tmp_path_factory, named):
    with Stack(tmp_path_factory.mktemp("home"), named) as running:
        yield running


def requests(standins):
    return [len(each.received) for each in standins]


def test_a_shell_that_names_no_provider_sends_nothing_and_restarts_nothing(stack, tenant, repo, standins, named):
    repo.commit(FILES)
    before, pid = requests(standins), stack.pid("gateway")
    done = tenant.cli("ask", QUESTION, cwd=repo.path, env=dict.fromkeys(named))
    assert "upload.send()" in done.stdout, done.stderr
    assert "this command uses no provider" in done.stderr
    assert tenant.get("/api/repos/project")["local_only"]
    assert requests(standins) == before
    assert stack.pid("gateway") == pid


def test_nor_does_it_send_a_repository_that_another_shell_added(tenant, repo, standins, named):
    repo.commit(FILES)
    repo.commit({"shop/coupon.py": "def discount(coupon):\n    return 0\n"})
    tenant.index(repo, embed=True)
    before = requests(standins)
    for command in (["ask", QUESTION], ["review", "HEAD~1..HEAD"]):
        assert json.loads(tenant.cli(*command, "--json", cwd=repo.path, env=dict.fromkeys(named)).stdout)
    assert requests(standins) == before


def test_a_model_without_a_price_is_not_called_under_a_cap(tenant, repo, standins):
    embedder, _, writer = standins
    repo.commit(FILES)
    repo.commit({"shop/coupon.py": "def discount(coupon):\n    return 0\n"})
    tenant.index(repo, embed=True)
    assert tenant.post("/api/ask", question="Where is the coupon's discount?")["outcome"] == "complete"
    before = requests([embedder, writer])

    report = json.loads(tenant.cli("review", "HEAD~1..HEAD", "--json", cwd=repo.path).stdout)
    assert "Set GYRUS_WRITER_INPUT_PRICE" in " ".join(report["warnings"])  # a report always has a cap of its own
    set_cap(tenant, 100)
    warnings = " ".join(tenant.post("/api/ask", question=QUESTION)["warnings"])
    assert "Set GYRUS_WRITER_INPUT_PRICE" in warnings
    assert "Set GYRUS_EMBEDDER_INPUT_PRICE" in warnings
    assert requests([embedder, writer]) == before


@pytest.fixture
def shell(configure):
    """Gives the settings of a shell with just these variables."""

    def enter(variables):
        configure(**dict.fromkeys([*VOYAGE, *OLLAMA], "") | variables)
        return settings()

    return enter


def launched(chosen, role, displaced=()):
    return Launch(
        0, {}, identity.installation(), 0, identity.digests(chosen), [role], identity.shell(chosen), displaced
    )


def test_two_shells_that_disagree_restart_the_stack_once(shell):
    first = launched(shell(VOYAGE), "embedder")
    assert identity.difference(first, shell(OLLAMA), exact=False) == "GYRUS_WRITER has changed"
    second = launched(shell(OLLAMA), "writer", [first.shell])
    assert identity.difference(second, shell(VOYAGE), exact=False) is None
    assert identity.other_provider(second, shell(VOYAGE)) == "GYRUS_EMBEDDER"


def test_a_provider_taken_out_of_the_env_file_restarts_the_stack(shell):
    file = shell({}).home / ".env"
    file.write_text("GYRUS_EMBEDDER=voyage\n")
    launch = launched(shell({}), "embedder")
    file.unlink()
    assert identity.difference(launch, shell({}), exact=False) == "GYRUS_EMBEDDER has changed"
