"""A request for every route and MCP tool. `{name}` is that attribute of the Victim.

The rightful key sends an area's requests in this order, so what destroys an object comes after what needs it.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Entry:
    route: str  # "METHOD /path" as the application spells it, or "tool NAME"
    path: dict = field(default_factory=dict)
    query: dict | None = None
    body: dict | None = None  # or a tool's arguments
    headers: dict = field(default_factory=dict)
    role: str = "read"  # the least that may send it; or "operator"; or "secret" where that stands in for a key
    names_object: bool = True  # if not, others may be answered, about what is their own
    status: int | None = None  # where even the rightful key is refused, after its object has been found


def listing(route, **options):
    return Entry(route, names_object=False, **options)


REPO, NAMED_REPO = {"repo": "{repo}"}, {"name": "{repo}"}
SOURCE = {"source": "{source}"}
ORGANISATION = {"name": "{organisation}"}
REPORT = {"report_id": "{report}"}
CHANGE = REPORT | {"change_id": "{change}"}
ANSWER = {"answer_id": "{answer}"}
NOTE = {"id": "{note}"}
TENANT = {"tenant": "{tenant}"}
IMPORTED = {"id": "0123456789abcdef", "text": "Imported.", "visibility": "repository", "author": "owner"}
FROM_THE_APP = {"Origin": "{origin}"}

AREAS = {
    "questions": [
        Entry("POST /api/retrieve", body=REPO | {"question": "tusk"}),
        listing("POST /api/retrieve", body={"repos": "*", "question": "tusk"}),
        Entry("POST /api/read", body=REPO | {"names": ["tusk"]}),
        Entry("POST /api/ask", body=REPO | {"question": "tusk"}),
        Entry("POST /api/ask", body={"repos": ["{repo}"], "question": "tusk", "stream": True}),
        listing("GET /api/answers"),
        Entry("GET /api/answers/{answer_id}", path=ANSWER),
        Entry("POST /api/answers/{answer_id}/share", path=ANSWER),
        Entry("DELETE /api/answers/{answer_id}", path=ANSWER),
        Entry("GET /api/tree", query=REPO),
        Entry("GET /api/definition", query=REPO | {"file": "tusk.py", "line": 1, "name": "tusk"}),
        Entry("GET /api/grep", query=REPO | {"pattern": "return"}),
        Entry("GET /api/symbol/{name}", path={"name": "tusk"}, query=REPO),
        Entry("GET /api/impact", query=REPO | {"name": "tusk"}),
        Entry("GET /api/grep", query={"repos": "{repo}", "pattern": "return"}),
        Entry("GET /api/symbol/{name}", path={"name": "tusk"}, query={"repos": "{repo}"}),
        Entry("GET /api/impact", query={"repos": "{repo}", "name": "tusk"}),
        listing("GET /api/grep", query={"repos": "*", "pattern": "return"}),
        listing("GET /api/symbol/{name}", path={"name": "tusk"}, query={"repos": "*"}),
        Entry("GET /api/body", query=REPO | {"def_key": "{def_key}"}),
        Entry("GET /api/history", query=REPO | {"def_key": "{def_key}"}),
        Entry("GET /api/map", query=REPO),
        Entry("GET /api/blame", query=REPO | {"name": "tusk.py"}),
        Entry("GET /api/commit/{hash}", path={"hash": "{commit}"}, query=REPO),
        Entry("GET /api/timeline", query=REPO),
        Entry("GET /api/activity", query=REPO),
        Entry("GET /api/changes", query=REPO | {"from_commit": "{first}"}),
        Entry("GET /api/refs", query=REPO),
        Entry("POST /api/known-commits", body=REPO | {"commits": ["{commit}"]}),
        Entry("POST /api/overlays", body=REPO | {"commit": "{commit}", "deleted": ["tusk.py"]}),
        Entry("tool retrieve", body=REPO | {"question": "tusk"}),
        Entry("tool read", body=REPO | {"names": ["tusk"]}),
        Entry("tool symbol", body=REPO | {"name": "tusk"}),
        Entry("tool impact", body=REPO | {"name": "tusk"}),
        Entry("tool grep", body=REPO | {"pattern": "return"}),
        Entry("tool symbol", body={"repos": ["{repo}"], "name": "tusk"}),
        listing("tool grep", body={"repos": ["*"], "pattern": "return"}),
        Entry("tool history", body=REPO | {"name": "tusk"}),
        Entry("tool map", body=REPO),
        Entry("tool blame", body=REPO | {"name": "tusk.py"}),
        listing("tool repositories", body={}),
    ],
    "repositories": [
        listing("GET /api/repos"),
        Entry("GET /api/repos/{name}", path=NAMED_REPO),
        Entry("POST /api/index-plan", body=SOURCE | {"embed": False}, role="write"),
        Entry("POST /api/coverage", body=SOURCE, role="write"),
        Entry("POST /api/repos", body=SOURCE | {"embed": False}, role="write"),
        Entry("POST /api/repos/{name}/cancel", path=NAMED_REPO, body={}, role="write"),
        Entry("POST /api/repos/{name}/retry", path=NAMED_REPO, body={}, role="write"),
        Entry("POST /webhooks/{id}", path={"id": "{hook}"}, headers={"X-Gitlab-Token": "{hook_secret}"}, role="secret"),
        Entry("POST /api/repos/{name}/webhook", path=NAMED_REPO, body={}, role="admin"),
        Entry("DELETE /api/repos/{name}/webhook", path=NAMED_REPO, role="admin"),
        Entry("DELETE /api/repos/{name}", path=NAMED_REPO, role="admin"),
    ],
    "removed repositories": [
        listing("GET /api/removed-repos", role="admin"),
        Entry("POST /api/removed-repos/{id}/attach", path={"id": "{removed}"}, body=REPO, role="admin"),
        Entry("DELETE /api/removed-repos/{id}", path={"id": "{removed}"}, role="admin"),
    ],
    "organisations": [
        Entry("POST /api/organisations", body={"url": "{forge}/second", "forge": "github"}, role="admin"),
        listing("GET /api/organisations"),
        Entry("GET /api/organisations/{name}", path=ORGANISATION),
        Entry("GET /api/organisations/{name}/skipped", path=ORGANISATION),
        Entry("GET /api/organisations/{name}/checks", path=ORGANISATION),
        Entry("POST /api/organisations/{name}/checks", path=ORGANISATION, body={"enabled": False}, role="admin"),
        Entry("POST /api/organisations/{name}/prune", path=ORGANISATION, role="admin"),
        Entry("PATCH /api/organisations/{name}", path=ORGANISATION, body={"token": "a-test-token"}, role="admin"),
        Entry("POST /api/organisations/{name}/rights", path=ORGANISATION, role="admin"),
        Entry("GET /api/organisations/{name}/rights", path=ORGANISATION, role="admin"),
        Entry("DELETE /api/organisations/{name}/rights", path=ORGANISATION, role="admin"),
        Entry("POST /api/organisations/{name}/sync", path=ORGANISATION, role="write"),
        Entry("POST /api/organisations/{name}/webhook", path=ORGANISATION, body={}, role="admin"),
        Entry("DELETE /api/organisations/{name}/webhook", path=ORGANISATION, role="admin"),
        Entry("DELETE /api/organisations/{name}", path=ORGANISATION, role="admin"),
        listing("GET /api/credentials", role="admin"),
        listing("POST /api/credentials", body={"url": "{forge}/second", "token": "a-test-token"}, role="admin"),
        Entry("DELETE /api/credentials/{id}", path={"id": "{credential}"}, role="admin"),
    ],
    "reports": [
        Entry("POST /api/report-estimate", body=REPO | {"range": "{commit}"}),
        Entry("POST /api/reports", body=REPO | {"range": "{commit}"}),
        listing("GET /api/reports"),
        Entry("GET /api/reports/{report_id}", path=REPORT),
        Entry("GET /api/reports/{report_id}/commits", path=REPORT),
        Entry("GET /api/reports/{report_id}/changes", path=REPORT),
        Entry("GET /api/reports/{report_id}/changes/{change_id}", path=CHANGE),
        Entry("GET /api/reports/{report_id}/export", path=REPORT),
        Entry("tool review", body=REPO | {"range": "{commit}"}),
        Entry("tool review", body=REPORT),
        Entry("POST /api/reports/{report_id}/stop", path=REPORT, role="write"),
        Entry("POST /api/reports/{report_id}/resume", path=REPORT, role="write"),
        # This stack has no model to put it to.
        Entry("POST /api/reports/{report_id}/changes/{change_id}/rerun", path=CHANGE, role="write", status=409),
        Entry("DELETE /api/reports/{report_id}", path=REPORT, role="write"),
        Entry("GET /api/repos/{name}/push-review", path=NAMED_REPO),
        Entry("POST /api/repos/{name}/push-review", path=NAMED_REPO, body={}, role="write"),
    ],
    "notes": [
        listing("GET /api/memories"),
        listing("GET /api/memories/scopes"),
        listing("GET /api/memories/summaries"),
        listing("GET /api/memories/export"),
        listing("POST /api/memories/recall", body={"query": "tusk"}),
        listing("tool recall", body={"query": "tusk"}),
        Entry("GET /api/memories/{id}", path=NOTE),
        Entry("POST /api/memories", body=REPO | {"text": "One more."}, role="write"),
        Entry("tool remember", body=REPO | {"text": "And another."}, role="write"),
        Entry("POST /api/memories/batch", body={"memories": [REPO | {"text": "A batch."}]}, role="write"),
        listing(
            "POST /api/memories/import",
            body={"memories": [REPO | IMPORTED | {"created_at": "2024-01-01T00:00:00Z"}]},
            role="write",
        ),
        Entry("PATCH /api/memories/{id}", path=NOTE, body={"importance": 0.9}, role="write"),
        Entry("POST /api/memories/{id}/confirm", path=NOTE, role="write"),
        Entry("POST /api/memories/{id}/settle", path=NOTE, role="write"),
        Entry("POST /api/memories/{id}/forget", path=NOTE, role="write"),
        Entry("POST /api/memories/{id}/thaw", path=NOTE, role="write"),
        Entry("POST /api/memories/{id}/correct", path=NOTE, body={"text": "It stops growing."}, role="write"),
        Entry("POST /api/memories/{id}/unmerge", path={"id": "{merged_note}"}, role="write"),
        Entry("tool forget", body={"id": "{old_note}"}, role="write"),
        Entry("DELETE /api/memories/{id}", path=NOTE, role="write"),
    ],
    "associations": [
        listing("GET /api/specialists"),
        Entry("GET /api/specialists/{specialist_id}", path={"specialist_id": "{specialist}"}),
        listing("GET /api/graph"),
        Entry("GET /api/graph/entity", query={"name": "{entity}"}),
    ],
    # A pass tidies every note of its scope, whoever asks for it, so this one has an area with none.
    "consolidation": [listing("POST /api/memories/consolidate", role="write")],
    "access": [
        listing("GET /api/me"),
        listing("GET /api/usage"),
        listing("GET /api/providers"),
        listing("POST /api/providers/check"),
        listing("GET /api/keys", role="admin"),
        listing("GET /api/members", role="admin"),
        listing("GET /api/audit", role="admin"),
        Entry("POST /api/keys", body={"member": "bo", "repos": ["{repo}"]}, role="admin"),
        Entry("PATCH /api/keys/{key_id}", path={"key_id": "{key_id}"}, body={"role": "admin"}, role="admin"),
        Entry("DELETE /api/keys/{key_id}", path={"key_id": "{key_id}"}, role="admin"),
        Entry("GET /api/members/{member}/repos", path={"member": "outsider"}, role="admin"),
        Entry("DELETE /api/members/{member}", path={"member": "{member}"}, role="admin"),
        listing("GET /api/operator/tenants", role="operator"),
        listing("POST /api/operator/tenants", body={"name": "{tenant}-too"}, role="operator"),
        Entry("GET /api/operator/tenants/{tenant}", path=TENANT, role="operator"),
        Entry("PATCH /api/operator/tenants/{tenant}", path=TENANT, body={"max_repos": 7}, role="operator"),
        Entry(
            "PATCH /api/operator/tenants/{tenant}/repos/{repo}",
            path=TENANT | REPO,
            body={"pool": "default"},
            role="operator",
        ),
        listing("GET /api/operator/pools", role="operator"),
        listing("GET /api/operator/repos", role="operator"),
        listing("GET /api/operator/audit", role="operator"),
        Entry("DELETE /api/operator/tenants/{tenant}", path=TENANT, role="operator"),
    ],
    "signing in": [
        listing("POST /api/sign-in-links"),
        listing("POST /api/session", headers=FROM_THE_APP),
        Entry("POST /api/session/link", body={"token": "{link}"}, headers=FROM_THE_APP, role="secret"),
        listing("GET /api/identities"),
        listing("GET /api/authorizations"),
        Entry("DELETE /api/authorizations/{authorization_id}", path={"authorization_id": "{authorization}"}),
        listing("GET /api/admissions", role="admin"),
        Entry("POST /api/admissions", body={"group": "{group}", "repos": ["{repo}"]}, role="admin"),
        Entry("DELETE /api/admissions/{admission_id}", path={"admission_id": "{admission}"}, role="admin"),
        # These take a browser's session, and no key or token.
        *(
            Entry(f"POST /api/{path}", body={}, status=403)
            for path in ("identities", "consent-requests", "consents", "device-consents")
        ),
    ],
}

# These are not walked, and each says why.
OPEN = {
    "GET /health": "tells of no tenant",
    "GET /openapi.json": "is the same for everyone",
    "GET /static/{version}/{name}": "is the web app's own code",
    "DELETE /api/session": "ends the session that it is sent with, and gives nothing",
    **dict.fromkeys(
        (
            *("GET /api/sign-in", "POST /api/sign-in", "POST /api/session/provider", "GET /oauth/authorize"),
            *(f"POST /oauth/{name}" for name in ("register", "token", "revoke", "device")),
            "GET /.well-known/oauth-authorization-server",
            *(f"GET /.well-known/oauth-protected-resource{path}" for path in ("", "/mcp")),
        ),
        "comes before there is a credential, and tests/sign_in tries it",
    ),
    **dict.fromkeys(("GET /mcp", "POST /mcp", "DELETE /mcp"), "is walked tool by tool"),
}
