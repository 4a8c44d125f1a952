"""Gyrus as the authorization server of MCP clients."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from redis import Redis

from gyrus_gateway.oauth.clients import REGISTRATIONS_A_MINUTE
from gyrus_shared.tenancy.keys import key_digest
from tests.gateway.access.steps import as_owner
from tests.gateway.mcp.agent import rpc
from tests.gateway.sign_in.steps import REDIRECT, Browser, OAuthClient, client_of


@pytest.fixture
def client(url):
    return OAuthClient(url)


def call(url, bearer, tool="repositories", **arguments):
    return client_of(url, bearer).post("/mcp", **rpc("tools/call", name=tool, arguments=arguments))


def works(url, tokens):
    return "0 indexed." in call(url, tokens["access_token"]).text


def expire(company, kind):
    update = "UPDATE tokens SET expires_at = now() WHERE tenant_id = :id AND kind = :kind"
    as_owner(company.stack, update, id=company.id, kind=kind)


def test_the_url_alone_leads_to_the_authorization_server_and_keys_still_work(url, company):
    metadata = f"{url}/.well-known/oauth-protected-resource/mcp"
    assert call(url, None).headers["WWW-Authenticate"] == f'Bearer scope="read write", resource_metadata="{metadata}"'
    resource = client_of(url).get(metadata).json()
    assert (resource["resource"], resource["authorization_servers"]) == (f"{url}/mcp", [url])
    assert client_of(url).get(metadata.removesuffix("/mcp")).json() == resource
    assert client_of(url).get("/.well-known/oauth-authorization-server").json()["issuer"] == url
    assert client_of(url).get(metadata, headers={"Host": "stranger.test"}).status_code == 403
    assert works(url, {"access_token": company.key})


def test_a_server_without_a_provider_offers_no_oauth(tenant):
    assert tenant.http.get("/.well-known/oauth-authorization-server").status_code == 404


def test_consent_names_the_client_and_answers_with_state_and_issuer(url, client, signed_in):
    query = client.request(scope="read write admin offline_access")
    assert client.http.get(f"/oauth/authorize?{query}").headers["location"] == f"{url}/consent?{query}"
    asked = signed_in.http.post("/api/consent-requests", json={"request": query}).json()
    assert (asked["client_name"], asked["redirect_host"], asked["role"]) == ("An editor", "127.0.0.1:4711", "write")
    denied, allowed = signed_in.consent(query, allow=False), signed_in.consent(query)
    assert denied["error"] == "access_denied"
    assert denied["iss"] == url
    assert "code" not in denied
    assert (allowed["state"], allowed["iss"]) == ("a state", url)
    tokens = client.redeem(allowed["code"])
    assert tokens["scope"] == "read write"
    assert works(url, tokens) is True


def test_a_wrong_request_is_refused_and_sent_nowhere(client, signed_in):
    redirects = ("https://other.test/back", "https://app.test:8443/back", "https://app.test/back/more", None)
    redirects += ("http://127.0.0.1:4711/other", "http://127.0.0.1:1@other.test/callback", f"{REDIRECT}#more")
    queries = [client.request(redirect_uri=each) for each in redirects]
    queries += [client.request(code_challenge_method=each) for each in ("plain", None)]
    queries += [client.request(client_id=each) for each in ("unknown", "gyrus", "registered.%", f"{client.id}\0", None)]
    queries += [client.request(code_challenge=None), client.request(response_type="token")]
    queries += [client.request(resource="https://other.test/mcp"), client.request() + "&redirect_uri=https://app.test"]
    for query in queries:
        assert client.http.get(f"/oauth/authorize?{query}").status_code == 400, query
        assert signed_in.http.post("/api/consents", json={"request": query, "allow": True}).status_code == 400, query


def test_only_a_session_from_the_provider_consents(url, company, client, signed_in):
    answer, key = {"request": client.request(), "allow": True}, company.member("ana").key
    for http in (client_of(url, key), Browser(url).sign_in_by_key(key).http):
        assert http.post("/api/consents", json=answer).status_code == 403
    assert signed_in.http.post("/api/consents", json=answer, headers={"Origin": "https://a.test"}).status_code == 403


def test_a_code_needs_its_verifier_redirect_client_and_resource_and_works_once(url, client, signed_in):
    code = signed_in.consent(client.request())["code"]
    other = client.http.post("/oauth/register", json={"redirect_uris": [REDIRECT]}).json()["client_id"]
    for wrong in ({"code_verifier": "x" * 43}, {"redirect_uri": "https://app.test/back"}, {"client_id": other}):
        assert client.redeem(code, **wrong)["error"] == "invalid_grant"
    assert client.redeem(code, resource=f"{url}/api")["error"] == "invalid_target"
    assert works(url, tokens := client.redeem(code))
    assert client.redeem(code)["error"] == "invalid_grant"
    assert not works(url, tokens)


def test_what_has_expired_is_refused(url, company, client, signed_in):
    tokens, code = client.tokens_from(signed_in), signed_in.consent(client.request())["code"]
    for kind in ("code", "access"):
        expire(company, kind)
    assert client.redeem(code)["error"] == "invalid_grant"
    assert 'error="invalid_token"' in call(url, tokens["access_token"]).headers["WWW-Authenticate"]
    assert works(url, tokens := client.refresh(tokens))
    expire(company, "refresh")
    assert client.refresh(tokens)["error"] == "invalid_grant"


def test_a_replayed_refresh_token_revokes_its_successors_and_nothing_else(url, client, signed_in):
    first, unrelated = client.tokens_from(signed_in), client.tokens_from(signed_in)
    third = client.refresh(client.refresh(first))
    assert works(url, third)
    assert client.refresh(first)["error"] == "invalid_grant"
    assert works(url, third) is False
    assert client.refresh(third)["error"] == "invalid_grant"
    assert works(url, unrelated) is True


def test_of_simultaneous_refreshes_one_is_answered(client, signed_in):
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(client.refresh, [client.tokens_from(signed_in)] * 6))
    assert sorted(reply.get("error", "") for reply in replies) == ["", *["invalid_grant"] * 5]


def test_a_token_is_revoked_by_its_client_or_by_its_member(url, client, signed_in):
    one, two = client.tokens_from(signed_in), client.tokens_from(signed_in)
    assert client.http.post("/oauth/revoke", data={"token": one["refresh_token"]}).status_code == 200
    assert works(url, one) is False
    assert works(url, two) is True
    [left] = signed_in.http.get("/api/authorizations").json()["authorizations"]
    signed_in.http.delete(f"/api/authorizations/{left['id']}")
    assert not works(url, two)


def test_too_narrow_a_scope_is_a_403_that_asks_for_more(url, company, client, signed_in):
    tokens = client.tokens_from(signed_in, scope="read")
    refused = call(url, tokens["access_token"], "remember", text="A note.")
    assert refused.status_code == 403
    assert 'error="insufficient_scope", scope="read write", resource_metadata=' in refused.headers["WWW-Authenticate"]
    assert client.refresh(tokens, scope="read write")["error"] == "invalid_scope"
    company.admit(role="read")  # now no scope would help
    assert "write role" in call(url, tokens["access_token"], "remember", text="A note.").text


def test_registration_keeps_only_safe_redirects_and_has_limits(client):
    def register(*uris):
        return client.http.post("/oauth/register", json={"redirect_uris": uris}).json()

    assert register("javascript:alert(1)", "http://app.test/back", REDIRECT)["redirect_uris"] == [REDIRECT]
    for uris in ([], ["https://me@app.test/"], [REDIRECT] * 21, [f"https://app.test/{'a' * 900}"] * 2):
        assert register(*uris)["error"] == "invalid_redirect_uri"
    assert client.http.post("/oauth/register", content=b"[").json()["error"] == "invalid_client_metadata"


def publish(server, path, status=200, headers=None, **changes):
    document = {"client_id": server.base_url + path, "client_name": "Published", "redirect_uris": [REDIRECT]}
    server.replies[path] = (status, headers or {}, document | changes)
    return server.base_url + path


def test_a_client_is_known_by_its_metadata_document_which_is_cached(servers, url, signed_in):
    client = OAuthClient(url, publish(servers.publisher, "/client.json", headers={"Cache-Control": "max-age=600"}))
    asked = signed_in.http.post("/api/consent-requests", json={"request": client.request()}).json()
    assert (asked["client_name"], asked["publisher"]) == ("Published", servers.publisher.host)
    assert works(url, client.refresh(client.tokens_from(signed_in)))
    assert servers.publisher.asked.count("/client.json") == 1


def test_a_document_is_read_only_from_a_listed_host_and_within_limits(servers, url):
    elsewhere = publish(servers.unlisted, "/client.json")
    for client_id in (
        elsewhere,
        publish(servers.publisher, "/moved", 302, {"Location": elsewhere}),
        publish(servers.publisher, "/anothers", client_id=elsewhere),
        publish(servers.publisher, "/large", padding="x" * 20_000),
        publish(servers.publisher, "/a/../b"),
    ):
        client = OAuthClient(url, client_id)
        assert client.http.get(f"/oauth/authorize?{client.request()}").status_code == 400, client_id
    assert servers.unlisted.asked == []


def test_registrations_from_one_address_are_limited(url, company):
    http, metadata = client_of(url), {"redirect_uris": ["https://app.test/back"]}
    assert http.post("/oauth/register", json=metadata).status_code == 201
    with Redis.from_url(company.stack.redis_url) as redis:
        key = f"gyrus:registrations:from-{key_digest('127.0.0.1').hex()}"
        redis.set(key, REGISTRATIONS_A_MINUTE - 1, ex=600)
        replies = [http.post("/oauth/register", json=metadata) for _ in range(2)]
        redis.delete(key)
    assert [reply.status_code for reply in replies] == [201, 429]
    assert replies[1].headers["Retry-After"] == "60"
