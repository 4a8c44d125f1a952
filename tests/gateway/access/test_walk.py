"""Every route and MCP tool, sent by everyone who should get nothing, and then by the one who should."""

import json
import re
from typing import NamedTuple

import pytest
from fastapi.routing import iter_route_contexts

from gyrus_gateway.service import create_app
from gyrus_gateway.web import pages
from tests.clients import Client, Tenant
from tests.gateway.access.entries import AREAS, OPEN
from tests.gateway.access.steps import as_owner, as_signed_in, tenant_tables, token_for
from tests.gateway.access.victim import PRIVATE, confine, victim_in
from tests.gateway.mcp.agent import rpc
from tests.harness import eventually

ROLES = ("read", "write", "admin")
INVALID = (
    *("anonymous", "revoked", "expired"),
    *("an expired token", "a refresh token", "a token for another audience", "a leaver's token", "a leaver's key"),
)
LIMITED_TO = {"read": "read", "write": "write", "a read scope": "read", "a signed-in reader's admin key": "read"}
TOOL_FAILED = 499
# What any valid key may add to.
LOGS = {"audit_entries", "sessions"}


class Tokens(NamedTuple):
    for_routes: Client
    for_tools: Client


def test_no_route_or_tool_escapes_the_walk(tenant):
    document = tenant.get("/openapi.json")["paths"]
    routes = {f"{method.upper()} {path}" for path in document for method in document[path]}
    for route in iter_route_contexts(create_app().routes):
        if getattr(route, "endpoint", None) is not pages.page:  # the web app's one document, at each of its addresses
            routes |= {f"{method} {route.path_format}" for method in (route.methods or {"ANY"}) - {"HEAD"}}
    routes |= {f"tool {tool['name']}" for tool in result_of(tenant.http.post("/mcp", **rpc("tools/list")))["tools"]}
    assert routes == {entry.route for entries in AREAS.values() for entry in entries} | set(OPEN)


@pytest.mark.parametrize("area", AREAS)
def test_only_the_rightful_key_gets_or_changes_anything(stack, operator, tmp_path, area):
    with victim_in(stack, tmp_path) as victim:
        requests = [(entry, filled(victim, entry)) for entry in AREAS[area]]
        intruders, before = intruders_of(victim, operator), at_rest(victim)
        faults = [
            f"{entry.route} as {who}: {fault}"
            for entry, request in requests
            for who, client in intruders.items()
            if (allowed := outcomes_for(who, entry)) and (fault := intrude(victim, client, entry, request, allowed))
        ]
        after = rows_of(victim)
        faults += [f"changed {table}: {row[:400]}" for table, row in sorted(before ^ after)]

        for entry, request in requests:
            sender = {"operator": operator, "secret": intruders["anonymous"]}.get(entry.role, victim.admin)
            status, text = send(sender, entry, request)
            if status != entry.status and (entry.status or status >= 300):
                faults.append(f"{entry.route} fails for the rightful key: {status} {text[:300]}")
            if is_private(victim, text):
                faults.append(f"{entry.route} tells an admin of a member's overlay: {text[:300]}")
        assert not faults, "\n".join(faults)


def test_only_its_member_reaches_an_overlay_or_a_report_of_it(stack, tmp_path):
    with victim_in(stack, tmp_path) as victim:
        owner, document = victim.developer, victim.admin.get("/openapi.json")
        tools = result_of(owner.http.post("/mcp", **rpc("tools/list")))["tools"]
        victim.report = victim.private_report
        victim.change = owner.get(f"/api/reports/{victim.report}/changes")["changes"][0]["change_id"]
        others = {"an admin": victim.admin, "a colleague": victim.admin.member("colleague", "write")}
        owner, faults, tried = victim.admin.member("developer", "write"), [], set()
        for entry in (entry for entries in AREAS.values() for entry in entries):
            if request := aimed_at_overlay(victim, entry, takes_at(entry, document, tools)):
                tried.add(entry.route)
                for who, client in others.items():
                    status, text = send(client, entry, request)
                    if status not in (404, TOOL_FAILED) or PRIVATE in text:
                        faults.append(f"{entry.route} as {who}: {status} {text[:300]}")
                status, text = send(owner, entry, request)
                if status != entry.status and status >= 300:
                    faults.append(f"{entry.route} fails for its member: {status} {text[:300]}")
        assert not faults, "\n".join(faults)
        assert {"POST /api/ask", "GET /api/blame", "tool grep", "tool review", "POST /api/memories"} <= tried


def takes_at(entry, document, tools):
    method, target = entry.route.split()
    if method == "tool":
        return any("at" in tool["inputSchema"]["properties"] for tool in tools if tool["name"] == target)
    operation = document["paths"].get(target, {}).get(method.lower(), {})
    models = re.findall(r"schemas/([\w-]+)", json.dumps(operation.get("requestBody", {})))
    fields = [field for model in models for field in document["components"]["schemas"][model].get("properties", ())]
    return "at" in (*fields, *(parameter["name"] for parameter in operation.get("parameters", ())))


def aimed_at_overlay(victim, entry, has_at):
    """The entry's request, about the overlay or its report; None if it can name neither."""
    template = json.dumps([entry.path, entry.query, entry.body])
    names_revision = "{commit}" in template and entry.route not in ("POST /api/known-commits", "POST /api/overlays")
    if '"repos"' in template or not (has_at or names_revision or "{report}" in template):
        return None
    request = filled(victim, entry)
    if names_revision:
        return json.loads(json.dumps(request).replace(victim.commit, victim.overlay))
    if has_at:
        part = "query" if entry.route.startswith("GET") else "body"
        where = {"at": victim.overlay} | ({} if entry.path.get("id") else {"repo": victim.repo})
        request[part] = (request[part] or {}) | where
    return request


def is_private(victim, text):
    """The audit log names a member's report, but tells nothing of what is in it."""
    return PRIVATE in text or (victim.private_report in text and '"action"' not in text)


def intruders_of(victim, operator):
    admin, stack = victim.admin, victim.admin.stack
    revoked, expired, stranger = admin.member("revoked", "admin"), admin.member("expired", "admin"), Tenant(stack)
    admin.delete(f"/api/keys/{revoked.key_id}")
    as_owner(stack, "UPDATE api_keys SET expires_at = now() WHERE id = :id", id=expired.key_id)
    confine(stranger, [], [])
    return {
        "anonymous": Client(stack, None),
        "revoked": revoked,
        "expired": expired,
        "operator": operator,
        "another tenant": stranger,
        "without the grant": admin.member("elsewhere", "admin", repos=["decoy"]),
        "read": admin.member("reader", "read"),
        "write": admin.member("writer", "write"),
        **signed_in_intruders(admin, stranger),
    }


def signed_in_intruders(admin, stranger):
    def tokens(member, **terms):
        return Tokens(token_for(member, "api", **terms), token_for(member, "mcp", **terms))

    boss, leaver = as_signed_in(admin.member("boss", "admin")), as_signed_in(admin.member("leaver", "admin"), "0")
    outsider = as_signed_in(admin.member("outsider", "admin", repos=[]))
    as_signed_in(admin.member("intern", "read"))
    return {
        "an expired token": tokens(boss, life="0"),
        "a refresh token": tokens(boss, kind="refresh"),
        "a token for another audience": Tokens(*reversed(tokens(boss))),
        "a read scope": tokens(boss, role="read"),
        "a leaver's token": tokens(leaver),
        "a leaver's key": admin.member("leaver", "admin"),
        "another tenant's token": tokens(stranger),
        "a token without the grant": tokens(outsider),
        "a key beyond its member's grants": admin.member("outsider", "admin"),
        "a signed-in reader's admin key": admin.member("intern", "admin"),
    }


def outcomes_for(who, entry):
    """The statuses that this sender may get; none if it has every right to send it."""
    if who in INVALID or entry.role == "secret":
        return {401}
    if entry.role == "operator":
        return set() if who == "operator" else {403}
    if who == "operator":
        return {200} if entry.route == "GET /api/me" else {403}
    if who in LIMITED_TO:
        return {403} if ROLES.index(LIMITED_TO[who]) < ROLES.index(entry.role) else set()
    return {400, 403, 404} | (set() if entry.names_object else {200, 201, 202, 425})


def intrude(victim, client, entry, request, allowed):
    if entry.role == "secret":  # no key may stand in for it
        guessed = json.dumps(request)
        for secret in (vars(victim).get("hook_secret"), vars(victim).get("link")):
            guessed = guessed.replace(secret or "\0", "a-wrong-guess")
        request = json.loads(guessed)
    status, text = send(client, entry, request)
    if status not in allowed and not (status == TOOL_FAILED and allowed & {403, 404}):
        return f"{status} {text[:300]}"
    return (victim.secrets_in(text, request) or is_private(victim, text)) and f"tells {text[:300]}"


def send(client, entry, request):
    method, target = entry.route.split()
    if isinstance(client, Tokens):
        client = client.for_tools if method == "tool" else client.for_routes
    if method != "tool":
        path = target.format_map(request["path"])
        reply = client.http.request(
            method, path, params=request["query"], json=request["body"], headers=request["headers"]
        )
        return reply.status_code, reply.text
    reply = client.http.post("/mcp", **rpc("tools/call", name=target, arguments=request["body"]))
    if not reply.is_success:
        return reply.status_code, reply.text
    return TOOL_FAILED if result_of(reply).get("isError") else 200, reply.text


def result_of(reply):
    return json.loads((re.findall(r"^data: (.+)", reply.text, re.MULTILINE) or [reply.text])[-1])["result"]


def filled(victim, entry):
    return victim.fill({part: getattr(entry, part) for part in ("path", "query", "body", "headers")})


def rows_of(victim):
    """Without the times, leases and results of polls that background work moves."""
    stack, tenant = victim.admin.stack, victim.admin.id
    moving = """SELECT array_agg(DISTINCT column_name::text) FROM information_schema.columns
        WHERE table_schema = 'public' AND (data_type LIKE 'timestamp%' OR data_type = 'uuid' AND column_name ~ 'lease'
                OR column_name IN ('check_error', 'refs_digest'))
            AND column_name NOT IN ('revoked_at', 'removed_at', 'deleted_at', 'expires_at')"""
    by_the_clock = "to_jsonb(t) ->> 'lane' IN ('polls', 'memory')"
    owners = {table: "tenant_id" for table in tenant_tables(stack) if table not in LOGS} | {"tenants": "id"}
    query = " UNION ALL ".join(
        f"SELECT '{table}', (to_jsonb(t) - CAST(:moving AS text[]))::text FROM {table} t WHERE {column} = :id"
        f" AND ({by_the_clock}) IS NOT true"
        for table, column in owners.items()
    )
    return set(map(tuple, as_owner(stack, query, id=tenant, moving=as_owner(stack, moving)[0][0])))


def at_rest(victim):
    victim.admin.settled(victim.repo)
    if name := vars(victim).get("organisation"):
        eventually(lambda: victim.admin.get(f"/api/organisations/{name}")["state"] == "listed")
    if vars(victim).keys() & {"note", "specialist"}:
        eventually(lambda: not victim.admin.post("/api/memories/consolidate", full=True)["counts"])
    return rows_of(victim)
