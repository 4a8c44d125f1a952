"""/mcp: who may call it, and that a tool has no more rights than its caller."""

import httpx
import pytest

from tests.clients import Tenant
from tests.gateway.mcp.agent import over_http, rpc
from tests.harness import eventually

LIST = rpc("tools/list")


@pytest.mark.parametrize("key", [None, "gyr_wrong"])
@pytest.mark.parametrize("method", ["GET", "POST", "DELETE"])
def test_no_valid_key_is_a_401(stack, key, method):
    headers = LIST["headers"] | ({"Authorization": f"Bearer {key}"} if key else {})
    reply = httpx.request(method, f"{stack.url}/mcp", json=LIST["json"], headers=headers, trust_env=False)
    assert reply.status_code == 401
    assert reply.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "gyrus.example.com"}, 200),
        ({"Host": "gyrus.example.com", "Origin": "https://gyrus.example.com"}, 200),
        ({"Host": "gyrus.example.com", "Origin": "https://other.example.com"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_any_host_but_no_foreign_origin(shop, headers, status):
    reply = shop.tenant.http.post("/mcp", json=LIST["json"], headers=LIST["headers"] | headers)
    assert reply.status_code == status
    assert "mcp-session-id" not in reply.headers


def test_what_is_no_mcp_request_is_refused(shop):
    http, headers = shop.tenant.http, LIST["headers"] | {"Content-Type": "application/json"}
    assert http.get("/mcp", headers=headers).status_code == 405
    assert http.post("/mcp/other", **LIST).json() == {"detail": "Not Found"}
    for body, status in ((b"{", 400), (b"\xff", 400), (b"[" * 100_000, 400), (b" " * (2**20 + 1), 413)):
        assert http.post("/mcp", content=body, headers=headers).status_code == status
    assert http.post("/mcp", content=iter([b" " * 2**20, b" "]), headers=headers).status_code == 413


def test_a_tool_has_its_callers_tenant_role_and_grants(stack, shop, repo):
    with over_http(Tenant(stack)) as stranger:
        assert stranger.read("repositories") == "0 indexed."
        assert "No repository is named" in stranger.error("grep", pattern="retry", repo="shop")
    with over_http(shop.tenant.member("reader", "read")) as reader:
        assert "retry_upload" in reader.read("grep", pattern="retry")
        assert "write role" in reader.error("remember", text="A reader's note.")
    with over_http(shop.tenant.member("outsider", "write", repos=[])) as outsider:
        assert "No repository is named" in outsider.error("symbol", name="retry_upload", repo="shop")


def test_a_call_is_audited_under_its_tool_and_one_request_id_until_its_key_is_revoked(shop):
    member = shop.tenant.member("audited", "read")
    call = rpc("tools/call", name="symbol", arguments={"name": "publish"})
    request_id = member.http.post("/mcp", **call).headers["x-request-id"]

    def recorded():
        entries = [e for e in shop.tenant.get("/api/audit")["entries"] if e["request_id"] == request_id]
        return len(entries) == 2 and entries

    assert {(entry["member"], entry["tool"]) for entry in eventually(recorded, 20)} == {("audited", "symbol")}
    assert shop.tenant.http.delete(f"/api/keys/{member.key_id}").is_success
    assert member.http.post("/mcp", **call).status_code == 401
