"""One deployment serves a module of tests. Each leaves it running."""

from dataclasses import dataclass

import pytest

from tests.clients import Client
from tests.deploy.compose import Deployment
from tests.harness import eventually
from tests.standins.forge import Forge
from tests.standins.judge import StandinJudge
from tests.standins.writer import StandinWriter


@pytest.fixture(scope="module")
def writer():
    with StandinWriter() as running:
        yield running


@pytest.fixture(scope="module")
def forge(tmp_path_factory):
    with Forge(tmp_path_factory.mktemp("forge"), token="forge-token-7f3a9c") as running:
        yield running


@pytest.fixture(scope="module")
def deployment(open_folder, from_wheel, writer, forge):
    with StandinJudge() as judge:
        settings = judge.env() | writer.env() | {"GYRUS_GIT_HOSTS": forge.host}
        running = Deployment(open_folder / "deployment", from_wheel, settings)
        try:
            running.up()
            yield running
        finally:
            running.down()


@pytest.fixture(scope="module")
def team(deployment, forge):
    """The first tenant, which may fetch from the forge."""
    client = Client(deployment, deployment.env["GYRUS_FIRST_KEY"])
    client.post("/api/credentials", url=forge.url, token=forge.token)
    return Team(client, forge)


@dataclass
class Team:
    client: Client
    forge: Forge

    def push(self, name, files, *, embed=False):
        """Commits to the repository `name`, made if need be, and indexes it."""
        repo = self.forge.repos.get(name) or self.forge.add(name)
        commit = repo.git.commit(files)
        self.client.post("/api/repos", source=self.forge.clone_url(name), embed=embed)
        self.settle(f"/api/repos/{name}", lambda status: status["pending"] == 0)
        return commit

    def review(self, name, commits):
        report = self.client.post("/api/reports", repo=name, range=commits)
        return self.settle(f"/api/reports/{report['report_id']}", lambda status: status["status"] != "running")

    def settle(self, path, is_over):
        return eventually(lambda: is_over(status := self.client.get(path)) and status, 240)
