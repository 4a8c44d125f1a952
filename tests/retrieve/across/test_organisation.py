"""`symbol`, `grep` and `impact` over several repositories, and through a submodule."""

import json
from types import SimpleNamespace

import pytest

from tests.clients import Tenant
from tests.gateway.mcp.agent import over_http
from tests.repositories import GitRepo

MANIFEST = '[project]\nname = "gears"\n'
GEARS = "class Gear:\n    def turn(self):\n        pass\n\n\ndef spin():\n    return {}\n"
OLD = "\n\ndef wobble():\n    pass\n"
APP = """\
import gears


class Cog(gears.Gear):
    def turn(self):
        gears.wobble()


def drive():
    return gears.spin()
"""
TESTS = "import app\n\n\ndef test_drive():\n    app.drive()\n"


@pytest.fixture(scope="module")
def org(stack, tmp_path_factory):
    """`app` imports the package that `gears` publishes, and `mill` has its first commit as a submodule."""
    folder, tenant = tmp_path_factory.mktemp("across"), Tenant(stack)
    gears, app, mill = (GitRepo(folder / name) for name in ("gears", "app", "mill"))
    pinned = gears.commit({"pyproject.toml": MANIFEST, "gears.py": GEARS.format("'pinned'") + OLD})
    gears.commit({"gears.py": GEARS.format("'newest'")})
    app.commit({"app.py": APP, "test_app.py": TESTS})
    mill.commit({"mill.py": "from libs.inner.gears import spin\n\n\ndef grind():\n    spin()\n"})
    mill.git("update-index", "--add", "--cacheinfo", f"160000,{pinned},libs/inner")
    mill.git("commit", "--quiet", "--message", "Add a submodule")
    for repo in (gears, app, mill):
        tenant.index(repo)
    return SimpleNamespace(tenant=tenant, gears=gears, app=app, mill=mill, pinned=pinned)


BOTH = ["gears", "app"]


def rows(reply, name):
    return [(row["repo"], row["file"], row["symbol"]) for row in reply[name]]


def test_a_symbol_has_callers_where_its_package_is_imported(org):
    reply = org.tenant.get("/api/symbol/spin", repos=BOTH)
    assert rows(reply, "definitions") == [("gears", "gears.py", "spin")]
    assert rows(reply, "callers") == [("app", "app.py", "drive")]
    assert reply["commit_by_repo"] == {"app": org.app.head, "gears": org.gears.head}


def test_an_override_in_another_repository_is_found(org):
    assert rows(org.tenant.get("/api/symbol/Gear.turn", repos=BOTH), "implementations") == [
        ("app", "app.py", "Cog.turn")
    ]


def test_a_search_is_paged_through_all_repositories(org):
    whole = org.tenant.get("/api/grep", pattern="spin()", repos="*")
    assert [row["repo"] for row in whole["rows"]] == ["app", "gears", "mill", "mill"]
    assert (
        org.tenant.get("/api/grep", pattern="spin()", repos="*", offset=1, max_results=2)["rows"] == whole["rows"][1:3]
    )


def test_impact_reaches_the_tests_of_another_repository(org):
    assert rows(org.tenant.get("/api/impact", name="spin", repos=BOTH), "tests") == [
        ("app", "test_app.py", "test_drive")
    ]


def test_a_range_reaches_those_who_still_use_what_it_deleted(org):
    reply = org.tenant.get("/api/impact", name="HEAD~1..HEAD", repo="gears", repos="app")
    assert rows(reply, "callers") == [("app", "app.py", "Cog.turn"), ("app", "app.py", "drive")]


def test_all_means_those_that_the_key_is_granted(org):
    reply = org.tenant.member("bo", repos=["gears"]).get("/api/impact", name="spin", repos="*")
    assert [*reply["commit_by_repo"]] == ["gears"]
    assert reply["callers"] == []


@pytest.mark.parametrize(
    ("query", "status"), [({"repos": ["app", "nothing"]}, 404), ({"repos": "*", "at": "main"}, 422)]
)
def test_bad_input_is_refused(org, query, status):
    assert org.tenant.http.get("/api/grep", params={"pattern": "x", **query}).status_code == status


def test_the_audit_log_names_each_repository(org):
    org.tenant.get("/api/grep", pattern="audited", repos=BOTH)
    assert org.tenant.get("/api/audit", limit=1)["entries"][0]["repos"] == BOTH


def test_the_command_takes_several(org):
    assert "[app] app.py:10  drive" in org.tenant.cli("symbol", "spin", "--repo", "app", "--repo", "gears").stdout
    reply = json.loads(org.tenant.cli("impact", "HEAD~1..", "--all", "--json", cwd=org.gears.path).stdout)
    assert rows(reply, "tests") == [("app", "test_app.py", "test_drive")]


@pytest.mark.parametrize(("tool", "field"), [("symbol", "name"), ("impact", "name"), ("grep", "pattern")])
def test_the_tools_take_several(org, tool, field):
    with over_http(org.tenant) as agent:
        assert "[app] app.py" in agent.read(tool, **{field: "spin"}, repos=["*"])
        assert "[app] app.py" in agent.read(tool, **{field: "spin"}, repo="*")


def test_a_submodule_is_searched_at_its_pinned_commit(org):
    found = org.tenant.get("/api/grep", repo="mill", pattern="pinned", file="libs/inner")
    assert rows(found, "rows") == [("mill", "libs/inner/gears.py", "spin")]
    absent = org.tenant.get("/api/grep", repo="mill", pattern="newest")
    assert (absent["rows"], absent["warnings"]) == ([], [])


def test_a_symbol_of_a_submodule_has_callers_around_it(org):
    reply = org.tenant.get("/api/symbol/spin", repo="mill")
    assert rows(reply, "definitions") == [("mill", "libs/inner/gears.py", "spin")]
    assert rows(reply, "callers") == [("mill", "mill.py", "grind")]
    assert rows(org.tenant.get("/api/impact", repo="mill", name="libs/inner/gears.py:7"), "callers") == rows(
        reply, "callers"
    )


def test_a_body_in_a_submodule_by_any_spelling(org):
    key = org.tenant.get("/api/symbol/spin", repo="mill")["definitions"][0]["def_key"]
    for name in ("spin", "libs/inner/gears.py:spin", key):
        body = org.tenant.get("/api/body", repo="mill", name=name)
        assert body["file"] == "libs/inner/gears.py"
        assert body["def_key"] == key
        assert "pinned" in body["code"]


def test_a_submodule_that_the_key_is_not_granted_stays_unsearched(org):
    member = org.tenant.member("al", repos=["mill"])
    reply = member.get("/api/grep", pattern="pinned")
    assert reply["rows"] == []
    assert reply["warnings"] == ["Not searched: submodules, which can be indexed by themselves (libs/inner)."]
    assert member.http.get("/api/body", params={"name": "libs/inner/gears.py"}).status_code == 404


def test_submodules_can_be_left_out(org):
    assert org.tenant.get("/api/symbol/spin", repo="mill", submodules=False)["definitions"] == []


def test_a_use_is_only_possible_where_two_repositories_publish_the_name(org, tenant, tmp_path):
    for name in ("one", "other"):
        (copy := GitRepo(tmp_path / name)).commit({"pyproject.toml": MANIFEST, "gears.py": GEARS.format(repr(name))})
        tenant.index(copy)
    tenant.index(org.app)
    reply = tenant.get("/api/symbol/spin", repos="*")
    assert reply["callers"] == []
    assert rows(reply, "possible_callers") == [("app", "app.py", "drive")]


@pytest.mark.parametrize("name", ["spin", "libs/inner/gears.py:spin", "libs/inner/gears.py:6-7"])
def test_read_follows_a_submodule(org, name):
    (excerpt,) = org.tenant.post("/api/read", repo="mill", names=[name])["evidence"]
    assert (excerpt["file"], excerpt["code"]) == ("libs/inner/gears.py", "def spin():\n    return 'pinned'\n")


@pytest.mark.parametrize(
    ("route", "name"),
    [
        ("blame", "spin"),
        ("blame", "libs/inner/gears.py:7"),
        ("history", "spin"),
        ("map", "libs/inner"),
        ("map", "libs/inner/gears.py"),
    ],
)
def test_a_submodule_answers_from_its_own_repository(org, route, name):
    reply = org.tenant.get(f"/api/{route}", repo="mill", name=name)
    assert (reply["repo"], reply["commit"]) == ("gears", org.pinned)
    assert reply["warnings"] == ["libs/inner is a submodule of mill, so this is from its own repository, gears."]


def test_no_look_up_follows_a_submodule_that_the_key_is_not_granted(org):
    http, name = org.tenant.member("cy", repos=["mill"]).http, "libs/inner/gears.py"
    replies = [http.get(f"/api/{route}", params={"name": name}) for route in ("blame", "history", "map")]
    replies.append(http.post("/api/read", json={"names": [name]}))
    assert [reply.status_code for reply in replies] == [404] * 4


@pytest.mark.parametrize("name", ["gears.py:spin", "gears.py:7"])
def test_a_symbol_may_be_named_by_its_place(org, name):
    assert rows(org.tenant.get(f"/api/symbol/{name}", repos=BOTH), "callers") == [("app", "app.py", "drive")]


def test_a_symbol_may_be_named_by_its_key(org):
    key = org.tenant.get("/api/symbol/spin", repo="gears")["definitions"][0]["def_key"]
    assert rows(org.tenant.get(f"/api/symbol/{key}", repos=BOTH), "callers") == [("app", "app.py", "drive")]
