import pytest

from tests.clients import Tenant
from tests.repositories import GitRepo

ROUTES = [
    "/api/grep?pattern=launch",
    "/api/symbol/launch?limit=5",
    "/api/body?name=launch",
    "/api/history?name=launch",
    "/api/commit/main?limit=5",
    "/api/timeline?limit=5",
]


@pytest.fixture(scope="module")
def owner(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("owner") / "project")
    repo.commit({"a.py": "def launch():\n    return 'the owner alone'\n"}, "By the owner alone")
    tenant.index(repo)
    return tenant


@pytest.fixture(scope="module")
def neighbour(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("neighbour") / "project")
    repo.commit({"a.py": "def launch():\n    return 2\n"})
    tenant.index(repo)
    return tenant


@pytest.mark.parametrize("route", ROUTES)
def test_another_tenant(owner, tenant, neighbour, route):
    ours = owner.http.get(f"{route}&repo=project").json()
    assert ours["warnings"] == []
    assert tenant.http.get(f"{route}&repo=project").status_code == 404
    theirs = neighbour.http.get(f"{route}&repo=project")
    assert theirs.status_code == 200
    assert "owner alone" not in theirs.text
    assert ours["commit"] not in theirs.text


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("field", ["at", "to_commit"])
def test_an_unknown_revision_is_an_error(owner, route, field):
    response = owner.http.get(f"{route.replace('/main', '/nowhere')}&{field}=nowhere")
    assert response.status_code == 404
    assert "Unknown revision 'nowhere'" in response.json()["detail"]


@pytest.mark.parametrize(
    ("route", "status", "cause"),
    [
        ("/api/grep", 422, "`pattern` is missing"),
        ("/api/grep?pattern=", 422, "pattern"),
        ("/api/grep?pattern=a%00", 422, "NUL"),
        ("/api/grep?pattern=a%0Ab", 400, "line break"),
        ("/api/grep?pattern=a&max_results=1001", 422, "1000"),
        ("/api/grep?pattern=(a&regex=true", 400, "Invalid regular expression"),
        ("/api/grep?pattern=((a{999}){999}){999}&regex=true", 400, "repeats"),
        ("/api/grep?pattern=(?R)&regex=true", 400, "Recursive"),
        ("/api/grep?pattern=a&file=*a*a*a*a*a*a*a*b", 400, "wildcards"),
        ("/api/symbol/a%00", 422, "NUL"),
        ("/api/symbol/", 422, "name"),
        ("/api/body", 422, "either"),
        ("/api/history?name=a&def_key=b", 422, "either"),
        ("/api/body?def_key=nonsense", 404, "No symbol"),
        ("/api/body?name=nonsense", 404, "no symbol or file"),
        ("/api/body?name=a.py:99", 404, "has 2 lines"),
        ("/api/body?name=launch&offset=2", 400, "past the end"),
        ("/api/timeline?from_commit=nowhere", 404, "Unknown revision"),
    ],
)
def test_bad_input_names_its_cause(owner, route, status, cause):
    response = owner.http.get(route)
    assert response.status_code == status, response.text
    assert cause in response.json()["detail"], response.text
