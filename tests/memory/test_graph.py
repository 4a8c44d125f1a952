"""Entities, relations and multi-hop recall."""

import shutil
import subprocess

import pytest

from gyrus_memory.graph.linking import read_note
from tests.clients import Tenant
from tests.harness import CHECKOUT, Stack
from tests.memory.searching import consolidate, delete, recall, recalled, write

CHAIN = ("Marisol works on Juniper.", "Juniper depends on the tollgate service.", "Tollgate uses Cassandra.")


def picture(member, **query):
    graph = member.get("/api/graph", **query)
    edges = {(edge["subject"], edge["relation"], edge["object"]) for edge in graph["edges"]}
    return {entity["id"]: entity["kind"] for entity in graph["entities"]}, edges


@pytest.mark.parametrize(
    ("text", "stated"),
    [
        ("billing depends on ledger", "billing depends_on ledger"),
        ("The billing service uses PostgreSQL and Redis.", "billing uses postgres; billing uses redis"),
        ("Kafka is used by the billing service.", "billing uses kafka"),
        ("Billing needs Ledger, which runs on k8s.", "billing depends_on ledger; ledger uses kubernetes"),
        ("Marisol works on Project Juniper and uses Python.", "marisol works_on juniper; marisol uses python"),
        ("Billing uses Redis and Search uses Kafka.", "billing uses redis; search uses kafka"),
        ("`charge` calls retry_vendor() twice.", "charge calls retry_vendor"),
        ("Memcached was replaced by Redis.", "redis replaces memcached"),
        ("Ledger no longer uses Redis; it uses Kafka.", "ledger uses kafka"),
        ("Billing uses Postgres, not MySQL.", "billing uses postgres"),
        ("Checkout was owned by Juniper, and is now owned by the payments team.", "payments team owns checkout"),
        ("Billing doesn’t use MongoDB.", ""),
        ("Checkout is not owned by Marisol.", ""),
        ("Billing uses neither Redis nor Kafka.", ""),
        ("Billing stopped using Redis.", ""),
        ("Billing used to use Redis.", ""),
        ("No importer uses Jenkins.", ""),
        ("Does Billing use Redis?", ""),
        ("Billing should use Kafka.", ""),
        ("If Billing depends on Kafka, tell us.", ""),
        ("Vendor calls fail on Mondays.", ""),
        ("We're working on it. Uses. That uses, and uses", ""),
    ],
)
def test_statements(text, stated):
    assert "; ".join(f"{a.entity} {relation} {b.entity}" for a, relation, b in read_note(text, {})[1]) == stated


def test_entities_by_pattern():
    named, _ = read_note("See PAY-142 from @marisol: src/pay.py breaks the export worker under nginx, in run_all.", {})
    assert {mention.name: mention.kind for mention in named.values()} == {
        "PAY-142": "ticket",
        "marisol": "person",
        "src/pay.py": "file",
        "export worker": "component",
        "nginx": "technology",
        "run_all": "name",
    }


def test_a_number_is_no_entity_although_a_heading_ends_in_it():
    named, _ = read_note("The cookie lasts 7 days.", {"7": ("7", "symbol")})
    assert named == {}


def test_recall_follows_relations_and_gives_the_path(tenant):
    *ids, aside, _ = write(tenant, *CHAIN, "Restart tollgate slowly, one node at a time.", "Lunch is at noon.")

    found = {each["id"]: each for each in recall(tenant, "Marisol", reinforce=True)}
    assert next(iter(found)) == ids[0]
    assert set(found) == {*ids, aside}
    assert found[ids[2]]["how"] == "graph"
    assert [tuple(step.values()) for step in found[ids[2]]["path"]] == [
        ("Marisol", "works_on", "Juniper", ids[0]),
        ("Juniper", "depends_on", "tollgate service", ids[1]),
        ("Tollgate", "uses", "Cassandra", ids[2]),
    ]
    assert tenant.get(f"/api/memories/{ids[2]}")["uses"] == 1
    assert ids[0] in recalled(tenant, "Cassandra")

    facts = tenant.get("/api/graph/entity", name="the Tollgate service")
    assert [note["id"] for note in facts["memories"]] == [ids[2], ids[1]]
    assert facts["entity"]["kind"] == "component"
    assert picture(tenant, around="Marisol")[1] == {("marisol", "works_on", "juniper")}


@pytest.mark.parametrize("how", ["private", "forgotten", "corrected", "deleted"])
def test_no_path_crosses_a_note_that_is_hidden_or_gone(tenant, how):
    teammate = tenant.member("teammate")
    first, _ = write(tenant, CHAIN[0], CHAIN[2])
    [bridge] = write(tenant, f"{CHAIN[1]} Ask Zebulon.", visibility="private" if how == "private" else "tenant")
    consolidate(tenant)
    assert len(recalled(tenant, "Marisol")) == 3
    if how == "forgotten":
        tenant.post(f"/api/memories/{bridge}/forget")
    elif how == "corrected":
        tenant.post(f"/api/memories/{bridge}/correct", text="That dependency has gone.")
    elif how == "deleted":
        delete(tenant, bridge)

    assert recalled(teammate, "Marisol") == [first]
    entities, edges = picture(teammate)
    assert set(entities) == {"marisol", "juniper", "tollgate", "cassandra"}
    assert edges == {("marisol", "works_on", "juniper"), ("tollgate", "uses", "cassandra")}
    assert teammate.http.get("/api/graph/entity", params={"name": "Zebulon"}).status_code == 404


def test_a_note_that_was_forgotten_before_any_pass_joins_the_graph_once_thawed(tenant):
    [note] = write(tenant, "The billing service uses Kafka.")
    tenant.post(f"/api/memories/{note}/forget")
    consolidate(tenant)
    tenant.post(f"/api/memories/{note}/thaw")
    consolidate(tenant)
    assert [edge["notes"] for edge in tenant.get("/api/graph")["edges"]] == [[note]]


def test_a_repository_gives_its_symbols_files_and_authors(tenant, repo):
    code = "class Ledger:\n    def post_entry(self):\n        return 1\n\n\ndef run():\n    return 2\n"
    repo.commit({"books/ledger.py": code}, author="Sample Writer")
    name = tenant.index(repo)["name"]
    write(tenant, "Sample Writer maintains ledger.py. Never run post_entry twice, or made_up_name.", repo=name)
    write(tenant, "Ask about post_entry in ledger.py", repo=name, visibility="tenant")
    consolidate(tenant)

    entities, edges = picture(tenant)
    wanted = {"sample writer": "person", "books/ledger.py": "file", "post_entry": "symbol", "made_up_name": "name"}
    assert entities == wanted | {"ledger.py": "file"}
    assert ("sample writer", "owns", "books/ledger.py") in edges
    outsider = tenant.member("outsider", repos=[])
    assert picture(outsider) == (
        {"post_entry": "name", "ledger.py": "file"},
        {("ledger.py", "related_to", "post_entry")},
    )
    assert outsider.http.get("/api/graph", params={"repo": name}).status_code == 404


@pytest.mark.full
@pytest.mark.long
@pytest.mark.skipif(not shutil.which("micromamba"), reason="spaCy's model is installed with micromamba")
def test_the_ner_extra_tells_people_from_organisations_and_places(tmp_path):
    env, checkout = tmp_path / "env", CHECKOUT
    create = ["micromamba", "create", "--quiet", "--yes", "--prefix", env, "--channel", "conda-forge"]
    subprocess.run([*create, "python=3.11", "pip", "spacy-model-en_core_web_sm"], check=True)
    subprocess.run([env / "bin/python", "-m", "pip", "install", "--quiet", f"{checkout}[ner]"], check=True)
    with Stack(tmp_path / "home", command=(env / "bin/python", "-P", "-m", "gyrus_cli")) as stack:
        tenant = Tenant(stack)
        write(tenant, "Yesterday Jane Doe met the auditors from Microsoft in Lisbon to discuss Kafka.")
        consolidate(tenant)
        wanted = {"jane doe": "person", "microsoft": "organisation", "lisbon": "place", "kafka": "technology"}
        assert picture(tenant)[0] == wanted
