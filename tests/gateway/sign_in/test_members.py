"""Who gets in, as whom, with what rights, and for how long."""

from unittest.mock import ANY

import pytest
from joserfc.jwk import ECKey

from gyrus_gateway.identity.forges import GiteaSignIn, GitHubSignIn, GitLabSignIn
from gyrus_gateway.identity.people import sign_in_member, tenants_admitting
from gyrus_gateway.identity.provider import Person, Tokens
from tests.clients import Operator
from tests.gateway.access.steps import add_rows_for, as_owner, mint, names, status
from tests.gateway.sign_in.steps import Browser, Company, OAuthClient, gateway_env, oidc_settings
from tests.harness import eventually
from tests.inside import connected_to


def rights(me):
    return me["role"], me["key"]["repos"]


def seconds_left(company):
    query = "SELECT extract(epoch FROM confirmed_until - now()) FROM identities WHERE tenant_id = :id"
    return as_owner(company.stack, query, id=company.id)[0][0]


def test_nobody_gets_in_until_admitted_and_then_reads_no_repository(url, provider, company):
    add_rows_for(company, "billing")
    account = provider.add(claims={"email": f"Ana@{company.domain.upper()}", "email_verified": True})
    assert Browser(url).try_sign_in(account).status_code == 403
    company.admit(domain=company.domain)
    browser = Browser(url).sign_in(account)
    assert (browser.me["member"], browser.me["tenant"]) == (f"ana@{company.domain}", company.name)
    assert rights(browser.me) == ("read", [])
    assert browser.http.get("/api/repos").json()["repos"] == []
    [entry] = company.get("/api/audit", action="POST /api/session/provider")["entries"]
    assert entry["asked"] == {"issuer": provider.base_url, "subject": str(account.id)}
    assert browser.http.delete("/api/session").status_code == 204
    assert not browser.is_signed_in


def test_only_a_verified_address_of_the_very_domain_admits(url, provider, company):
    company.admit(domain=company.domain)
    for address, verified in (
        (f"ana@{company.domain}", False),
        (f"ana@{company.domain}", "false"),
        (f"ana@{company.domain}", None),
        (f"ana@sub.{company.domain}", True),
        (f"ana@other.test@{company.domain}", True),
    ):
        account = provider.add(claims={"email": address, "email_verified": verified})
        assert Browser(url).try_sign_in(account).status_code == 403, address


def test_an_admin_admits_only_what_the_operator_gave_their_tenant(stack, url, company, ana):
    rival, operator = Company(stack), Operator(stack)
    for theirs in ({"domain": company.domain}, {"group": company.group}, {"group": f"{rival.group}-labs"}):
        assert status(rival, "POST", "/api/admissions", **theirs) == 403
    assert rival.admit(group=f"{rival.group}/labs")["is_allowed"]
    operator.patch(f"/api/operator/tenants/{company.name}", groups=[])
    assert Browser(url).try_sign_in(ana).status_code == 403


def test_a_limited_admin_cannot_admit_themselves_to_more(company):
    for limit in ({"repos": []}, {"expires_at": "2999-01-01"}, {"monthly_cap": 5}):
        assert status(mint(company, "bo", role="admin", **limit), "POST", "/api/admissions", group=company.group) == 403


def test_whoever_several_tenants_admit_chooses(stack, url, company, ana):
    other = Company(stack, company.group)
    other.admit()
    assert Browser(url).try_sign_in(ana).json() == {"proof": None, "tenants": sorted([company.name, other.name])}
    assert Browser(url).sign_in(ana, tenant=other.name).me["tenant"] == other.name
    assert Browser(url).try_sign_in(ana, tenant="local").status_code == 403


def test_an_identity_is_its_subject_and_never_its_name(url, provider, company, ana):
    company.member("ana")
    assert Browser(url).sign_in(ana).me["member"] == "ana-2"
    assert Browser(url).sign_in(provider.add("ana", groups=ana.groups)).me["member"] == "ana-3"
    ana.login = "married"
    assert Browser(url).sign_in(ana).me["member"] == "ana-2"


@pytest.mark.parametrize(
    "fault",
    [
        {"id_token": {"aud": "another-client"}},
        {"id_token": {"iss": "https://other.test"}},
        {"id_token": {"exp": 1_000_000}},
        {"id_token": {"nonce": "of-another-sign-in"}},
        {"id_token": {"sub": "someone-else"}},
        {"signing_key": ECKey.generate_key("P-256")},
    ],
)
def test_a_wrong_id_token_is_refused(url, provider, ana, fault):
    assert Browser(url).try_sign_in(provider.add(groups=ana.groups, **fault)).status_code == 401


def test_a_providers_answer_works_once_and_only_for_its_attempt(url, ana):
    browser = Browser(url)
    answer, other = browser.visit_provider(ana), browser.visit_provider(ana)

    def finish(**changes):
        return browser.http.post("/api/session/provider", json=answer | changes).status_code

    assert [finish(attempt=other["attempt"]), finish(attempt="AAAA"), finish(iss="https://other.test")] == [401] * 3
    assert [finish(), finish()] == [200, 401]


def test_rights_and_keys_follow_admissions_at_once(url, provider, company):
    add_rows_for(company, "billing", "shop", "secret")
    company.admit(repos=["shop"])
    leads = company.admit(group=f"{company.group}/leads", role="admin", repos=["billing"])
    browser = Browser(url).sign_in(provider.add("bo", groups=[company.group, leads["value"]]))
    wide, narrow = mint(company, "bo", role="admin"), mint(company, "bo", repos=["billing", "secret"])
    assert rights(browser.me) == rights(wide.get("/api/me")) == ("admin", ["billing", "shop"])
    assert rights(narrow.get("/api/me")) == ("read", ["billing"])
    assert status(wide, "POST", "/api/keys", member="robot", repos=None) == 403
    assert status(company, "PATCH", f"/api/keys/{browser.me['key']['id']}", repos=None) == 409
    company.delete(f"/api/admissions/{leads['id']}")
    assert rights(browser.me) == rights(wide.get("/api/me")) == ("read", ["shop"])
    assert names(narrow) == []
    company.delete(f"/api/admissions/{company.get('/api/admissions')['admissions'][0]['id']}")
    assert browser.is_signed_in is False
    assert status(wide, "GET", "/api/me") == 401
    assert {key["state"] for key in company.get("/api/keys", member="bo", inactive=True)["keys"]} == {"suspended"}


def test_a_change_of_group_and_then_leaving_reach_sessions_tokens_and_keys(url, company, ana, signed_in):
    key, client = mint(company, "ana", role="admin"), OAuthClient(url)
    tokens = client.tokens_from(signed_in)
    ana.groups.append(company.admit(group=f"{company.group}/leads", role="admin")["value"])
    company.make_checks_due()
    eventually(lambda: key.get("/api/me")["role"] == "admin")
    ana.is_active = False
    company.make_checks_due()
    eventually(lambda: status(key, "GET", "/api/me") == 401)
    assert not signed_in.is_signed_in
    ana.is_active = True
    Browser(url).sign_in(ana)
    assert status(key, "GET", "/api/me") == 200
    assert signed_in.is_signed_in is False
    assert client.refresh(tokens)["error"] == "invalid_grant"


def test_a_provider_that_does_not_answer_extends_nothing(company, ana, signed_in):
    assert 0 < (before := seconds_left(company)) <= 3600
    ana.is_down = True
    company.make_checks_due()
    logs = company.stack.layout.logs
    eventually(lambda: any("identity not checked" in log.read_text() for log in logs.glob("gateway-*.log")))
    assert signed_in.is_signed_in
    assert seconds_left(company) < before


def test_a_sign_in_that_cannot_be_checked_again_lasts_twelve_hours(url, company, ana):
    ana.gets_refresh_token = False
    Browser(url).sign_in(ana)
    assert round(seconds_left(company) / 3600) == 12


def test_revoking_the_sign_in_key_signs_out_and_removing_the_member_keeps_out(url, company, ana, signed_in):
    company.delete(f"/api/keys/{signed_in.me['key']['id']}")
    again = Browser(url).sign_in(ana)
    assert signed_in.is_signed_in is False
    assert again.is_signed_in is True
    company.delete("/api/members/ana")
    assert again.is_signed_in is False
    assert Browser(url).try_sign_in(ana).status_code == 403
    assert as_owner(company.stack, "SELECT sealed FROM identities WHERE tenant_id = :id", id=company.id) == [(None,)]


def test_a_member_with_a_key_links_an_identity_and_stays_that_member(url, provider, company, ana):
    old = company.member("ana.old")
    assert Browser(url).sign_in_by_key(company.member("ana.old", repos=[]).key).link(ana, "oidc").status_code == 403
    assert Browser(url).sign_in_by_key(old.key).link(provider.add(), "oidc").status_code == 403
    assert Browser(url).sign_in_by_key(company.key).link(ana, "oidc").status_code == 409  # the last lasting admin
    assert Browser(url).sign_in_by_key(old.key).link(ana, "oidc").status_code == 200
    assert Browser(url).sign_in(ana).me["member"] == "ana.old"
    assert Browser(url).sign_in_by_key(old.key).link(provider.add(groups=ana.groups), "oidc").status_code == 409


def test_a_forge_account_is_linked_by_signing_in_to_it_and_lets_nobody_in(servers, url, company, ana, signed_in):
    account = servers.forge.add("ana-codes", groups=ana.groups)
    linked = signed_in.link(account, "forge").json()["identities"][1]
    assert linked == {
        "issuer": servers.forge.base_url,
        "subject": str(account.id),
        "name": "ana-codes",
        "signs_in": False,
    }
    colleague = Browser(url).sign_in(servers.provider.add(groups=ana.groups))
    assert colleague.link(account, "forge").status_code == 409
    assert Browser(url).sign_in_by_key(company.member("ana").key).link(servers.forge.add(), "forge").status_code == 403
    by_forge = Browser(url).visit_provider(account, "forge")
    assert Browser(url).http.post("/api/session/provider", json=by_forge).status_code == 400


@pytest.mark.parametrize("kind", [GitHubSignIn, GitLabSignIn, GiteaSignIn])
def test_a_forge_gives_the_numeric_id_and_every_page_of_groups(servers, kind):
    ids, url = {"Acme": 1, "b": 2, "c": 3, "c/core": 4}, servers.forge.base_url
    account = servers.forge.add("ana", groups=list(ids), group_ids=ids)
    person = kind("A forge", url, "", "").describe(Tokens(access_token=servers.forge.token_for(account)))
    assert person == Person(url, str(account.id), "ana", None, ("Acme", "acme", "b", "c", "c/core"), ANY)
    assert person.group_ids == {"acme": 1, "b": 2, "c": 3, "c/core": 4}


def test_whoever_takes_over_a_forge_groups_name_is_not_admitted(stack, servers, company):
    org, url = company.group, servers.forge.base_url
    team, unused = (company.admit(group=f"{org}/{name}") for name in ("pay", "unused"))
    groups = [team["value"], unused["value"]]

    def is_admitted(**fields):
        tokens = Tokens(access_token=servers.forge.token_for(servers.forge.add(**fields)))
        person = GitHubSignIn("A forge", url, "", "").describe(tokens)
        with connected_to(stack):
            return bool(tenants_admitting(person) and sign_in_member(company.id, person, None))

    assert is_admitted(groups=groups[:1])
    assert not is_admitted(groups=groups[:1], group_ids={team["value"]: 1})
    assert not is_admitted(groups=groups[1:], group_ids={org: 1, unused["value"]: 2})
    company.admit(group=team["value"], role="write")
    assert not is_admitted(groups=groups, group_ids={org: 1})
    assert is_admitted(groups=groups)


def test_a_setting_that_is_missing_stops_the_gateway_and_is_named(stack, provider):
    settings = oidc_settings(provider.base_url) | {"GYRUS_OIDC_CLIENT_SECRET": None}
    assert "needs GYRUS_OIDC_CLIENT_SECRET" in stack.run("serve", "gateway", env=gateway_env(stack, settings)).stderr
