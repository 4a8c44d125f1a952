"""Rights from a real Gitea: as git itself has them, and through every way into Gyrus."""

import json
import re
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from tests.clients import Client
from tests.gateway.access.steps import mint, names, status
from tests.gateway.mcp.agent import over_http
from tests.gateway.sign_in.steps import Company, OAuthClient, forge_settings, free_port, gateway_with
from tests.gateway.web.conftest import browser
from tests.harness import eventually
from tests.ingest.forges.gitea import PASSWORD, Gitea
from tests.ingest.forges.steps import allow, code, settled
from tests.ingest.rights.steps import let_jobs_wait, member_with_account, read
from tests.repositories import GitRepo

__all__ = ["browser"]

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def gitea():
    with Gitea(page_size=2) as running:
        running.add_user("boss")
        yield running


def add_team(gitea, org, name, members, repos=(), **terms):
    terms = {"permission": "read", "units_map": {"repo.code": "read"}} | terms
    route = f"/teams/{gitea.api('POST', f'/orgs/{org}/teams', name=name, **terms)['id']}"
    for part in (*(f"members/{member}" for member in members), *(f"repos/{org}/{repo}" for repo in repos)):
        gitea.api("PUT", f"{route}/{part}")
    return route


def follow(tenant, gitea, org):
    """With the token of an owner who is no admin of the site."""
    [owners] = gitea.api("GET", f"/orgs/{org}/teams/search?q=Owners")["data"]
    gitea.api("PUT", f"/teams/{owners['id']}/members/boss")
    token = gitea.token("read:organization", "read:repository", "read:user", user="boss")
    tenant.post("/api/organisations", url=f"{gitea.url}/{org}", name="acme", forge="gitea", token=token, embed=False)
    settled(tenant)
    assert read(tenant)["error"] is None


def test_each_account_sees_what_git_lets_it_fetch(tenant, gitea):
    people = {
        name: gitea.add_user(name) for name in ("coder", "second", "third", "triager", "guest", "fenced", "nobody")
    }
    gitea.api("PATCH", "/admin/users/fenced", login_name="fenced", source_id=0, restricted=True)
    gitea.add_organisation("matrix")
    repos = ["api", "handbook", "tools", "web"]
    for name in repos:
        gitea.add_repo(f"matrix/{name}", private=name != "handbook")
    add_team(gitea, "matrix", "code", ["coder", "second", "third"], ["api", "tools", "web"])
    add_team(gitea, "matrix", "issues", ["triager"], ["api"], units_map={"repo.issues": "write"})
    gitea.api("PUT", "/repos/matrix/web/collaborators/guest", permission="read")
    gitea.api("PUT", "/repos/matrix/tools/collaborators/fenced", permission="read")
    members = {name: member_with_account(tenant, gitea.url, account["id"]) for name, account in people.items()}
    follow(tenant, gitea, "matrix")

    def may_fetch(name, repo):
        url = f"{gitea.url}/matrix/{repo}.git/info/refs?service=git-upload-pack"
        return httpx.get(url, auth=(name, PASSWORD), trust_env=False, timeout=60).is_success

    for visibility in ("private", "limited"):
        gitea.api("PATCH", "/orgs/matrix", visibility=visibility)
        read(tenant)
        seen = {name: names(member) for name, member in members.items()}
        assert seen == {name: [repo for repo in repos if may_fetch(name, repo)] for name in people}, visibility
    assert seen["nobody"] == ["handbook"]
    allow(tenant, hosts=[])


class Person:
    """Signed in through Gitea: in a browser, with `gyrus login`, and with an MCP client's token."""

    def __init__(self, stack, url, page, name, home):
        self.stack, self.url, self.page, self.env = stack, url, page, {"GYRUS_HOME": home}
        page.goto(f"{url}/repos")
        page.get_by_role("button", name="Sign in with Gitea").click()
        page.locator("#user_name").fill(name)
        page.locator("#password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Authorize Application").click()
        page.get_by_role("link", name="Your accounts").wait_for()
        with stack.popen("login", url, "--no-browser", env=self.env) as login:
            address, typed = re.fullmatch(r"Open (\S+) .* (\S+)\n", login.stderr.readline()).groups()
            page.goto(address)
            page.get_by_label("Code").fill(typed)
            page.get_by_role("button", name="Allow").click()
            assert login.wait(120) == 0
        gateway, client = SimpleNamespace(url=url), OAuthClient(url)
        self.api = Client(gateway, json.loads((home / "login.json").read_text())["access_token"])
        page.route("**/callback?*", lambda route: route.fulfill(body="Done."))
        page.goto(f"{url}/consent?{client.request(redirect_uri=f'{url}/callback')}")
        page.get_by_role("button", name="Allow").click()
        page.wait_for_url(f"{url}/callback?*")
        tokens = client.redeem(httpx.URL(page.url).params["code"], redirect_uri=f"{url}/callback")
        self.mcp = Client(gateway, tokens["access_token"])

    def sees(self):
        """By web, command and MCP."""
        self.page.goto(f"{self.url}/repos")
        self.page.get_by_role("link", name="handbook", exact=True).wait_for()
        links = self.page.locator("main a.title[href^='/repos/']").all_inner_texts()
        with over_http(self.mcp) as agent:
            listed = re.findall(r"(?m)^- (\S+):", agent.read("repositories"))
        return [sorted(links), [repo["name"] for repo in self.stack.json("status", env=self.env)["repos"]], listed]


@pytest.mark.long
def test_two_people_see_their_teams_repositories_and_leaving_a_team_closes_one(stack, gitea, browser, tmp_path):
    company, port = Company(stack), free_port()
    gitea.add_organisation(org := company.group)
    commits = {}
    for name in ("billing", "handbook", "shop"):
        git = GitRepo(tmp_path / name)
        commits[name] = git.commit(code(f"{name}_walrus"))
        gitea.add_repo(f"{org}/{name}", git)
    for name in ("ana", "bo"):
        gitea.add_user(name)
    pay = add_team(gitea, org, "pay", ["ana"], ["billing"])
    add_team(gitea, org, "sell", ["bo"], ["shop"])
    add_team(gitea, org, "all", ["ana", "bo"], ["handbook"])
    company.admit(role="write")
    follow(company, gitea, org)
    redirects = [f"http://127.0.0.1:{port}/sign-in/callback"]
    app = gitea.api(
        "POST", "/user/applications/oauth2", name="Gyrus", redirect_uris=redirects, confidential_client=True
    )
    settings = forge_settings("gitea", gitea.url, app["client_id"], app["client_secret"])
    with gateway_with(stack, settings, port) as url, ExitStack() as contexts:

        def sign_in(name):
            context = contexts.enter_context(browser.new_context())
            context.set_default_timeout(90_000)
            return Person(stack, url, context.new_page(), name, tmp_path / name)

        ana, bo = sign_in("ana"), sign_in("bo")
        assert ana.sees() == [["billing", "handbook"]] * 3
        assert bo.sees() == [["handbook", "shop"]] * 3

        api, key, billing = ana.api, mint(company, "ana"), {"repo": "billing"}
        notes = [
            api.post("/api/memories", text=f"The walrus bills {visibility}ly.", visibility=visibility, **billing)["id"]
            for visibility in ("private", "repository")
        ]
        edit = {"path": "app.py", "hash": "1" * 40, "text": "def carpenter():\n    return 2\n"}
        overlay = api.post("/api/overlays", commit=commits["billing"], files=[edit], **billing)["at"]
        changes = ({"at": overlay}, {"range": commits["billing"]})
        reports = [api.post("/api/reports", **billing, **change)["report_id"] for change in changes]
        eventually(lambda: all(api.get(f"/api/reports/{report}")["status"] == "done" for report in reports))
        answer = company.post("/api/ask", question="billing_walrus", keep=True, **billing)["id"]
        company.post(f"/api/answers/{answer}/share")
        own_answer = api.post("/api/ask", question="billing_walrus", keep=True, **billing)["id"]

        def reached():
            """The same requests each time, so that whatever was cached for them would be served again."""
            paths = [*(f"/api/memories/{note}" for note in notes), *(f"/api/reports/{each}" for each in reports)]
            paths += [f"/api/answers/{each}" for each in (answer, own_answer)]
            with over_http(ana.mcp) as agent:
                by_mcp = not agent.call("retrieve", question="billing_walrus", **billing).is_error
            everywhere = api.post("/api/retrieve", question="billing_walrus", repos="*")["evidence"]
            return {
                **{path: status(api, "GET", path) == 200 for path in paths},
                "overlay": status(api, "POST", "/api/retrieve", question="carpenter", at=overlay, **billing) == 200,
                "key": status(key, "POST", "/api/retrieve", question="billing_walrus", **billing) == 200,
                "mcp": by_mcp,
                "recall": "walrus bills" in json.dumps(api.post("/api/memories/recall", query="walrus")),
                "reports": bool(api.get("/api/reports")["reports"]),
                "every repository": "def billing_walrus" in json.dumps(everywhere),
            }

        assert [way for way, is_open in reached().items() if not is_open] == []
        gitea.api("DELETE", f"{pay}/members/ana")
        let_jobs_wait(company, "10 minutes")  # Gitea sends no webhook about teams
        eventually(lambda: names(key) == ["handbook"])
        assert [way for way, is_open in reached().items() if is_open] == []
        assert ana.sees() == [["handbook"]] * 3
        assert bo.sees() == [["handbook", "shop"]] * 3
    allow(company, hosts=[])
