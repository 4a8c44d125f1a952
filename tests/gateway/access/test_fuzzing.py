"""schemathesis sends every route what its schema allows, and what it does not. None may answer with a 5xx."""

import pytest

from tests.clients import Tenant
from tests.gateway.access.entries import AREAS
from tests.gateway.access.victim import confine, victim_in

pytestmark = pytest.mark.full


@pytest.mark.parametrize("examples", [6, pytest.param(100, marks=pytest.mark.long)])
@pytest.mark.parametrize("area", AREAS)
def test_no_request_fails_the_server(stack, operator, tmp_path, area, examples):
    import schemathesis

    document = Tenant(stack).get("/openapi.json")
    schema = schemathesis.openapi.from_dict(document)
    with victim_in(stack, tmp_path) as victim:
        documented = {}
        for entry in AREAS[area]:
            method, path = entry.route.split()
            if method.lower() in document["paths"].get(path, ()):
                real = victim.fill({"path": entry.path, "query": entry.query or {}, "body": entry.body or {}})
                documented.setdefault(entry.route, (schema[path][method], entry, real))

        faults = {}
        for route, (operation, entry, real) in documented.items():
            if route == "PATCH /api/operator/tenants/{tenant}":  # it must not lift the victim's confinement
                real["path"]["tenant"] = spare_tenant(stack)
            # A key of its own, since a generated request may revoke the last one.
            client = operator if entry.role == "operator" else victim.admin.member("fuzzer", "admin")
            for case, is_real in cases_of(operation, examples):
                aim(case, real, victim, is_real=is_real)
                reply = case.call(base_url=stack.url, headers={"Authorization": f"Bearer {client.key}"}, timeout=120)
                # A pool that was made up has no worker, and says so.
                if reply.status_code >= 500 and "has no worker" not in reply.text:
                    faults[route] = f"{route}: {reply.text}\n  {case.path_parameters} {case.query} {case.body!a:.600}"
        assert not faults, "\n".join(faults.values())


def spare_tenant(stack):
    spare = Tenant(stack)
    confine(spare, [], [])
    return spare.name


def cases_of(operation, examples):
    from hypothesis import HealthCheck, Phase, given, seed, settings
    from hypothesis import strategies as st
    from schemathesis import GenerationMode

    found = []

    @seed(6)
    @settings(
        max_examples=examples,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]))
    def collect(case):
        found.append(case)

    collect()
    return [(case, number % 3 != 2) for number, case in enumerate(found)]


def aim(case, real, victim, *, is_real):
    """Most cases name real objects, to get past the 404. No case names a host, a path or a tenant that was made up."""
    if is_real or "tenant" in real["path"]:
        case.path_parameters = {**(case.path_parameters or {}), **real["path"]}
    if is_real and "repo" in real["query"]:
        case.query = {**(case.query or {}), "repo": victim.repo}
    if not isinstance(case.body, dict):
        return
    if is_real:
        case.body |= {name: real["body"][name] for name in ("repo", "range") if name in real["body"]}
    places = {"source": victim.source, "url": f"{victim.forge}/fuzzed", "api_url": f"{victim.forge}/api"}
    case.body |= {name: place for name, place in places.items() if name in case.body}
    if "source" in real["body"]:
        case.body |= {"embed": False, "embed_only": False}  # vectors would take minutes
