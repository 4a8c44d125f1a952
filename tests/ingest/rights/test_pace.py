"""Reading 2,000 repositories of 200 members stays within each forge's limits. Waits move a clock, and take no time."""

import random
import time

import pytest

from gyrus_ingest.forges.access import ForgeAccess
from gyrus_ingest.git.sources import allowance_for
from gyrus_ingest.rights.asking import PacedClient
from gyrus_ingest.rights.opening import READERS
from gyrus_shared.forges.credentials import Credential
from gyrus_shared.forges.places import locate
from gyrus_shared.messages.organisations import NewOrganisation
from tests.ingest.forges.steps import end_pauses
from tests.inside import connected_to


class Timeline:
    """Of one job, which has a budget of its own."""

    def __init__(self, tenant, forge, queue):
        self.tenant, self.forge, self.waits = tenant, forge, []
        self.start = self.now = time.time()
        place = locate(NewOrganisation(url=f"{forge.url}/acme", forge=forge.kind))
        access = ForgeAccess(place, allowance_for(tenant.id), Credential("user", forge.token))
        self.readers = READERS[forge.kind](PacedClient(access, queue, self.wait))
        forge.clock = lambda: self.now

    def wait(self, seconds):
        self.waits.append(seconds)
        self.now = max(self.now, time.time() + seconds)
        if self.forge.refusals:
            end_pauses(self.tenant)

    @property
    def minutes(self):
        return (self.now - self.start) / 60


@pytest.fixture(autouse=True)
def _inside(stack):
    with connected_to(stack):
        yield


def company_on(forge):
    """Fifty teams of twenty. On GitHub each has 200 repositories, and on GitLab its 40 and the top group's members."""
    chance, people = random.Random(1), range(1, 201)
    forge.members = {account: {} for account in people}
    teams = [forge.team(f"team{number}", chance.sample(people, 20)) for number in range(50)]
    for number in range(2000):
        folder = f"{teams[number % 50].name}/" if forge.kind == "gitlab" else ""
        forge.add(f"{folder}repo{number}", collaborators={chance.choice(people): {}})
    for team in teams:
        team.repos = chance.sample(forge.repos, 200)
    return forge


@pytest.mark.parametrize(("kind", "requests", "minutes"), [("github", 175, 0), ("gitlab", 121, 6)])
def test_a_reading_of_teams_fits_in_its_ten_minutes(request, tenant, kind, requests, minutes):
    teams = Timeline(tenant, forge := company_on(request.getfixturevalue(kind)), "rights")
    assert len(teams.readers.teams([]).lists) == 2000
    assert (len(forge.requests), forge.refusals) == (requests, [])
    assert max(teams.waits) <= minutes * 60


@pytest.mark.full
@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_an_hour_of_ceaseless_cues_leaves_two_fifths_of_the_allowance(request, tenant, kind):
    teams = Timeline(tenant, forge := company_on(request.getfixturevalue(kind)), "rights")
    while teams.minutes < 60:
        reading = teams.readers.teams([])
    lists = Timeline(tenant, forge, "collaborators")
    for listed in reading.lists.values():
        lists.readers.collaborators(listed.route)
    assert forge.refusals == []
    assert sum(moment < teams.start + 3600 for moment in forge.counted[("", 5000, 3600)]) <= 3000
    assert lists.minutes <= 100


@pytest.mark.parametrize("kind", ["github", "gitlab"])
def test_a_reading_waits_out_a_minutes_limit_and_goes_on_where_it_was(request, tenant, kind):
    forge = request.getfixturevalue(kind)
    forge.team("pay", [1], [forge.add("pay/api")])
    forge.limits = [("", 2 if kind == "gitlab" else 5, 59)]
    teams = Timeline(tenant, forge, "rights")
    assert list(teams.readers.teams([]).grants[-1].accounts) == ["1"]
    assert len(forge.refusals) == 1
    assert forge.requests.count(forge.requests[0]) == 1
