"""The pages of the settings, and how every page words the gateway's errors."""

import ast
import json
import re
import tomllib

import pytest
from playwright.sync_api import expect

from gyrus_cli.agents.clients import CLIENTS
from tests.gateway.access.steps import add_rows_for, mint, names, token_for
from tests.gateway.sign_in.steps import Company, forge_settings, gateway_with, oidc_settings
from tests.gateway.web.browsing import QUESTION, Visitor, uploads
from tests.harness import CHECKOUT
from tests.ingest.forges.checking import DEFECT, Team
from tests.ingest.forges.steps import TOKEN, add_organisation, allow, code, settled
from tests.ingest.rights.steps import RIGHTS, member_with_account
from tests.standins.forge import Forge
from tests.standins.identity import IdentityProvider
from tests.standins.readers import Organisation

pytestmark = pytest.mark.full

NEVER_ON_A_PAGE = {"tools", "exports", "signals", "messages", "migrations", "owner.py"}


def test_an_admin_makes_a_key_whose_holder_sees_only_what_it_allows(visitor, tenant):
    add_rows_for(tenant, "Project", "other")
    page = visitor.sign_in(tenant, "/settings/keys")
    visitor.press("New key")
    page.locator("dialog").get_by_label("Member").fill("reader")
    page.get_by_label("Grants").select_option("some")
    visitor.press("Make the key")
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("Tick a repository")
    page.get_by_label("Project").check()
    visitor.press("Make the key")
    key = page.locator("dialog .copyable pre").inner_text()
    (made,) = tenant.get("/api/keys", member="reader")["keys"]
    assert made["role"] == "read"
    assert made["repos"] == ["Project"]
    page.keyboard.press("Escape")
    visitor.follow("Audit log")
    expect(page.locator("tr", has_text="POST /api/keys")).to_contain_text("member: reader")
    visitor.press("Sign out")

    page.get_by_label("API key").fill(key)
    visitor.press("Sign in")
    page.locator(".page").wait_for()
    for path, explanation in (("/settings/keys", "for admins"), ("/memory", "cannot write"), ("/repos", "write key")):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(explanation)
        expect(page.locator("main").get_by_role("button", name=re.compile("Add|New"))).to_have_count(0)


def test_a_removed_member_gets_a_key_that_ends_on_the_day_chosen(browser, stack, tenant):
    revoked = mint(tenant, "ana")
    tenant.delete(revoked.path)
    tenant.delete("/api/members/ana")
    with browser.new_context(base_url=stack.url, timezone_id="Pacific/Auckland") as context:
        visitor = Visitor(context.new_page(), stack.url)
        page = visitor.sign_in(tenant, "/settings/keys?inactive=true")
        visitor.press("Give a key again")
        page.get_by_label("Expires at the end of").fill("2099-03-05")
        visitor.press("Make the key")
        page.get_by_label("This is the same person").check()
        visitor.press("Make the key")
        expect(page.get_by_role("dialog", name="A key for ana")).to_be_visible()
        expect(page.locator("tbody").first).to_contain_text("until 5 Mar 2099")

        page.goto("/settings/audit")
        expect(page.locator("tr", has_text=f"DELETE {revoked.path}")).to_contain_text("member: ana")
        expect(page.locator("tbody")).not_to_contain_text("GET")
        page.get_by_label("Kind of request").select_option("all")
        expect(page.locator("tbody")).to_contain_text("GET /api/keys")


def test_usage_counts_each_members_questions(visitor, tenant, repo):
    uploads(repo)
    tenant.index(repo)
    ana = tenant.member("ana")
    for client in (ana, ana, tenant):
        client.retrieve(QUESTION)
    page = visitor.sign_in(tenant, "/settings/usage")
    expect(page.locator("tbody tr")).to_have_text(["ana2", "owner1"])
    assert ana.get("/api/usage")["questions"] == [{"member": "ana", "questions": 2}]


def test_a_token_is_stored_replaced_and_removed(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge", token=TOKEN) as forge:
        forge.add("acme/api", code("walrus"))
        page = visitor.sign_in(tenant, "/settings/git")
        visitor.press("Store a token")
        page.get_by_label("Host or URL").fill(forge.url)
        page.get_by_label("Access token").fill(TOKEN)
        visitor.press("Store it")
        visitor.button("Replace").wait_for()
        tenant.index(forge.clone_url("acme/api"))

        visitor.press("Replace")
        page.get_by_label("Access token").fill("mistyped")
        visitor.expect_refusal(400)
        visitor.press("Store it")
        page.get_by_label("Do it anyway").check()
        visitor.press("Store it")
        expect(page.locator("dialog")).to_have_count(0)
    visitor.confirm("Remove")
    expect(page.get_by_text("None is stored.")).to_be_visible()


def test_people_are_admitted_sign_in_link_an_account_and_stop_a_program(browser, visitor, stack):
    company = Company(stack)
    page = visitor.sign_in(company, "/settings/sign-in")
    visitor.press("Admit people")
    page.get_by_label("People of").select_option("group")
    page.get_by_label("Its name").fill(company.group)
    page.get_by_label("Grants").select_option("all")
    visitor.press("Admit them")
    expect(page.locator("tbody td")).to_contain_text([company.group, "read", "All"])

    with (
        IdentityProvider() as provider,
        IdentityProvider() as forge,
        gateway_with(stack, oidc_settings(provider.base_url) | forge_settings("github", forge.base_url)) as url,
        browser.new_context(base_url=url) as context,
    ):
        provider.at_the_keyboard, forge.at_the_keyboard = (
            provider.add("ana", groups=[company.group]),
            forge.add("ana-gh"),
        )
        hers = context.new_page()
        hers.goto("/settings/account")
        hers.get_by_role("button", name="Sign in with").click()
        hers.get_by_role("button", name="Link GitHub").click()
        expect(hers.locator(".item", has_text="GitHub")).to_contain_text("ana-gh")

    token_for(company, "api", client_name="An editor")
    visitor.follow("Account")
    visitor.press("Stop")
    visitor.press("Stop it")
    expect(page.locator("tbody")).to_have_count(0)
    assert company.get("/api/authorizations")["authorizations"] == []


def test_the_forge_is_given_the_rights_and_an_open_page_does_not_give_them_back(visitor, tenant):
    with Organisation("github") as forge:
        allow(tenant, hosts=[forge.host])
        forge.team("pay", [1], [forge.add("api")])
        forge.add("web")
        add_organisation(tenant, forge)
        settled(tenant)
        member = member_with_account(tenant, forge.url, 1, repos=["web"])
        page = visitor.sign_in(tenant, "/settings/forges")
        visitor.confirm("Switch on")
        expect(page.get_by_role("group", name="Rights from the forge").locator(".badge")).to_have_text("current")
        assert names(member) == ["api"]
        visitor.follow("Keys")
        visitor.press("What member1 sees")
        expect(page.locator("dialog td")).to_have_text(["api", "team pay"])

        page.goto("/organisations/acme")
        visitor.button("Read again").wait_for()
        tenant.delete(RIGHTS)
        visitor.press("Read again")
        expect(page.locator(".toast")).to_contain_text("Someone has changed this")
        assert tenant.get(RIGHTS)["state"] == "off"
        visitor.confirm("Switch off")
        visitor.button("Switch on").wait_for()
        assert names(member) == ["web"]
        allow(tenant, hosts=[])


def test_checks_on_pull_requests_are_listed_and_switched(visitor, tenant, tmp_path):
    with Forge(tmp_path / "forge", token=TOKEN) as forge:
        team = Team(tenant, forge)
        team.push(DEFECT)
        team.checked()
        page = visitor.sign_in(tenant, "/settings/forges")
        checks = page.get_by_role("group", name="Checks on pull requests")
        expect(checks.locator(".item")).to_have_text("shop, pull request #1Reportfailure")
        checks.get_by_role("link", name="Report").click()
        expect(page.locator(".page-head")).to_contain_text("pull request #1")
        page.go_back()
        for enabled in (False, True):
            visitor.press("Change")
            page.get_by_label("Review each one").set_checked(enabled)
            visitor.press("Save")
            expect(checks.locator(".badge").first).to_have_text("on" if enabled else "off")
            assert tenant.get("/api/organisations/acme/checks")["enabled"] == enabled


def test_the_agents_configurations_are_those_that_the_command_writes(visitor, stack, tenant):
    page = visitor.sign_in(tenant, "/settings/agents")
    for name in ("claude-code", "cursor", "vscode", "opencode", "codex"):
        client = CLIENTS[name]
        visitor.follow(client.title)
        expect(page.locator("pre").first).to_have_text(f"gyrus mcp install {name}")
        shown = (tomllib if name == "codex" else json).loads(page.locator("pre").last.inner_text())
        for part in client.section:
            shown = shown[part]
        assert shown == {"gyrus": client.http(f"{stack.url}/mcp") | client.with_key}


def sentences_of_the_services():
    """Their string literals, but for docstrings. Each value that is filled in reads as X."""
    for file in (each for folder in ("services", "shared") for each in (CHECKOUT / folder).rglob("*.py")):
        if NEVER_ON_A_PAGE & set(file.parts) or "`" not in file.read_text():
            continue
        nodes = list(ast.walk(ast.parse(file.read_text())))
        left_out = {node.value for node in nodes if isinstance(node, ast.Expr)}
        left_out |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
        for node in set(nodes) - left_out:
            if isinstance(node, ast.JoinedStr):
                yield "".join(part.value if isinstance(part, ast.Constant) else "X" for part in node.values)
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def test_no_error_on_a_page_points_to_a_command_or_a_flag(visitor):
    pointer = re.compile(r"`gyrus (?!up`|open`|login`)|\(--")
    sentences = list(sentences_of_the_services())
    said = [f"A cause. {text.strip()}" for text in sentences if pointer.search(text)]
    reword = """async (texts) => {
        const { forPages, ON_PAGES } = await import(document.querySelector("link[href$='lib/advice.js']").href);
        return [texts.map(forPages), Object.keys(ON_PAGES)];
    }"""
    visitor.page.goto("/sign-in")
    shown, replaced = visitor.page.evaluate(reword, said)
    assert [text for text in shown if pointer.search(text)] == []
    assert [phrase for phrase in replaced if not any(phrase in text for text in sentences)] == []
