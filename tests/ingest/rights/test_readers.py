"""Whom GitHub and GitLab let read, and what happens when they do not say."""

import json
from datetime import UTC, datetime, timedelta

from tests.gateway.access.steps import as_owner, names
from tests.harness import eventually
from tests.ingest.forges.steps import end_pauses, sync
from tests.ingest.rights.steps import RIGHTS, follow, let_jobs_wait, let_pass, member_with_account, read
from tests.standins.forge import github_headers


def seen_by(tenant, forge, *accounts):
    return [names(member_with_account(tenant, forge.url, account)) for account in accounts]


def test_github_opens_by_team_ownership_collaboration_and_visibility(tenant, github):
    api, _ = github.add("api"), github.add("web", collaborators={4: {}})
    github.add("handbook", visibility="internal")
    github.add("site", visibility="public")
    github.owners, github.members = {1: {}}, {3: {}}
    github.team("pay", [*range(1000, 1150), 2000], [api])  # the last is on the second page
    follow(tenant, github)
    assert seen_by(tenant, github, 1, 2000, 3, 4, 5) == [
        ["api", "handbook", "site", "web"],
        ["api", "handbook", "site"],
        ["handbook", "site"],
        ["site", "web"],
        ["site"],
    ]
    assert names(member_with_account(tenant, "https://another-forge.test", 1000)) == []
    why = tenant.cli("admin", "member", "repos", "member2000").stdout
    assert why.split() == ["repository", "why", "api", "team", "pay", "handbook", "internal", "site", "public"]

    github.base_permission = "read"
    read(tenant)
    assert seen_by(tenant, github, 1001, 6) == [["api", "handbook", "site", "web"], ["site"]]


def test_gitlab_opens_to_active_reporters_until_they_expire(tenant, gitlab):
    today = datetime.now(UTC).date()
    gitlab.members = {
        1: {"access_level": 20, "expires_at": str(today + timedelta(days=2))},
        2: {"access_level": 15},
        3: {"state": "blocked"},
        4: {"membership_state": "awaiting"},
        5: {"expires_at": str(today)},
    }
    gitlab.team("pay", [6])
    gitlab.add("api", collaborators={7: {}, 8: {"access_level": 10}})
    gitlab.add("pay/ledger")
    follow(tenant, gitlab)
    assert seen_by(tenant, gitlab, 1, 6, 7) == [["api", "pay-ledger"], ["pay-ledger"], ["api"]]
    assert seen_by(tenant, gitlab, 2, 3, 4, 5, 8) == [[]] * 5


def test_gitlab_opens_to_invited_groups_on_the_invitations_terms(tenant, gitlab):
    auditors, partners = gitlab.team("auditors", {1: {}, 2: {"access_level": 10}}), gitlab.team("partners", [3])
    partners.is_hidden = True
    gitlab.add("api", invited=[(auditors, {})])
    gitlab.add("as-guests", invited=[(auditors, {"group_access_level": 10})])
    gitlab.add("formerly", invited=[(auditors, {"expires_at": "2020-01-01"})])
    gitlab.add("sdk", invited=[(partners, {})])
    follow(tenant, gitlab)
    assert seen_by(tenant, gitlab, 1, 2, 3) == [["api"], [], ["sdk"]]


def test_gitlab_opens_by_visibility_but_not_to_external_users_or_past_a_projects_own_setting(tenant, gitlab):
    gitlab.members, gitlab.external = {1: {"access_level": 10}, 2: {"access_level": 10}, 3: {}}, {2}
    gitlab.add("site", visibility="public")
    gitlab.add("handbook", visibility="internal")
    gitlab.add("tracker", visibility="public", facts={"repository_access_level": "private"})
    gitlab.add("wiki", visibility="public", facts={"repository_access_level": "disabled"})
    follow(tenant, gitlab)
    assert seen_by(tenant, gitlab, 1, 2, 3) == [["handbook", "site"], ["site"], ["handbook", "site", "tracker"]]


def test_a_webhook_about_people_has_rights_read_again(tenant, github):
    api, web = github.add("api"), github.add("web", collaborators={1: {}, 2: {}})
    team = github.team("pay", [1], [api])
    follow(tenant, github)
    ana, bo = (member_with_account(tenant, github.url, account) for account in (1, 2))
    hook = tenant.post("/api/organisations/acme/webhook")

    def deliver(event, **payload):
        body = json.dumps(payload).encode()
        reply = tenant.http.post(hook["path"], content=body, headers=github_headers(hook["secret"], body, event))
        assert reply.json() == {"outcome": "accepted"}

    assert (names(ana), names(bo)) == (["api", "web"], ["web"])
    del team.members[1], web.collaborators[1]
    deliver("organization")
    eventually(lambda: names(ana) == [])
    del web.collaborators[2]
    deliver("member", repository={"id": web.id})
    eventually(lambda: names(bo) == [])


def test_with_no_cue_teams_and_collaborators_are_read_again_after_ten_minutes(tenant, github):
    team, web = github.team("pay", [1], [github.add("api")]), github.add("web", collaborators={2: {}})
    follow(tenant, github)
    ana, bo = (member_with_account(tenant, github.url, account) for account in (1, 2))
    assert (names(ana), names(bo)) == (["api"], ["web"])
    del team.members[1], web.collaborators[2]
    let_jobs_wait(tenant, "10 minutes")
    eventually(lambda: names(ana) == names(bo) == [])


def test_a_list_keeps_its_place_after_one_failure_but_not_after_two(tenant, github):
    github.add("api", collaborators={1: {}})
    follow(tenant, github)
    github.faults = {"/collaborators": 502}

    def is_due_after_a_run():
        ours = "tenant_id = :id AND kind = 'collaborators'"
        as_owner(tenant.stack, f"UPDATE jobs SET due_at = now() WHERE {ours}", id=tenant.id)
        eventually(lambda: as_owner(tenant.stack, f"SELECT 1 FROM jobs WHERE {ours} AND due_at > now()", id=tenant.id))
        due = "SELECT due_at <= now() FROM collaborator_lists WHERE tenant_id = :id"
        return as_owner(tenant.stack, due, id=tenant.id)[0][0]

    as_owner(tenant.stack, "UPDATE collaborator_lists SET due_at = now() WHERE tenant_id = :id", id=tenant.id)
    assert [is_due_after_a_run(), is_due_after_a_run()] == [True, False]
    assert names(member_with_account(tenant, github.url, 1)) == ["api"]


def test_rights_follow_a_repositorys_id_and_not_its_name(tenant, github):
    team = github.team("pay", [1], [api := github.add("api")])
    follow(tenant, github)
    ana, bo = (member_with_account(tenant, github.url, account) for account in (1, 2))
    api.path = "acme/renamed"
    newcomer = github.add("api", collaborators={2: {}})
    update = "UPDATE {} SET due_at = now() WHERE tenant_id = :id"
    as_owner(tenant.stack, update.format("collaborator_lists"), id=tenant.id)
    as_owner(tenant.stack, update.format("jobs") + " AND kind = 'collaborators'", id=tenant.id)
    assert "another repository" in eventually(lambda: tenant.get(RIGHTS)["collaborators"]["error"])
    assert names(bo) == []

    sync(tenant)  # which alone has the rights of a new repository read
    eventually(lambda: names(bo) == ["api"])
    assert names(ana) == ["renamed"]
    team.repos, github.repos = [], [newcomer]
    read(tenant)
    assert names(ana) == []


def test_rights_outlast_a_short_outage_and_close_in_a_long_one(tenant, github):
    github.team("pay", [1], [github.add("api")])
    web = github.add("web", collaborators={1: {}})
    follow(tenant, github)
    ana = member_with_account(tenant, github.url, 1)
    github.faults = {"/team/": 502, "/collaborators": 502}
    assert "502" in read(tenant)["error"]
    let_pass(tenant, "50 minutes")
    assert names(ana) == ["api", "web"]
    let_pass(tenant, "10 minutes")
    assert (names(ana), tenant.get(RIGHTS)["state"]) == ([], "expired")
    assert "have not been read" in ana.http.get("/api/repos/api").json()["detail"]

    del github.faults["/team/"]
    read(tenant)
    assert names(ana) == ["api", "web"]
    let_pass(tenant, "3 hours")
    read(tenant)
    assert names(ana) == ["api"]

    github.faults = {}
    read(tenant)
    assert names(ana) == ["api", "web"]
    github.faults = {f"{web.path}/collaborators": 403}
    assert read(tenant)["collaborators"]["failed"] == 1
    assert names(ana) == ["api"]


def test_a_token_that_is_not_shown_the_base_permission_opens_nothing_and_the_command_says_why(tenant, github):
    github.add("site", visibility="public")
    github.base_permission = None
    assert follow(tenant, github)["state"] == "unread"
    assert seen_by(tenant, github, 1) == [[]]
    done = tenant.cli("org", "rights", "acme", "--on")
    assert (done.returncode, "Use an owner's token" in done.stdout) == (1, True)


def test_nothing_is_sent_while_the_hours_allowance_is_spent(tenant, github):
    team = github.team("pay", [1], [github.add("api")])
    follow(tenant, github)
    ana, team.members = member_with_account(tenant, github.url, 1), {}
    github.limits = [("", 1, 3600)]
    assert "limiting requests" in read(tenant)["error"]
    sent = len(github.requests)
    read(tenant)
    assert (len(github.requests), names(ana)) == (sent, ["api"])
    github.limits = []
    end_pauses(tenant)
    assert (read(tenant)["error"], names(ana)) == (None, [])
