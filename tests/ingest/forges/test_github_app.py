"""A GitHub App lists and fetches in place of a personal token."""

import pytest
from joserfc.jwk import ECKey, RSAKey

from tests.ingest.forges.steps import add_organisation, code, settled, sync
from tests.ingest.stored import rows
from tests.standins.forge import App


@pytest.fixture
def app(forge):
    forge.app = App("1234", installed_on="acme")
    return forge.app


def test_an_app_indexes_the_repositories_of_its_installation(tenant, forge, app, tmp_path):
    for name in ("a", "b", "c"):
        forge.add(f"acme/{name}", code(f"{name}_walrus"))
    key_file = tmp_path / "app.pem"
    key_file.write_text(app.pem, encoding="utf-8-sig", newline="\r\n")

    tenant.cli(
        *("org", "add", f"{forge.url}/acme", "--forge", "github", "--no-embed", "--detach"),
        *("--app-id", app.id, "--app-key", str(key_file)),
    )

    status = settled(tenant)
    assert status["repos"]["searchable"] == 3
    assert status["app_id"] == app.id
    assert forge.tokens_issued <= 2  # one, unless it came due for renewal meanwhile
    assert "PRIVATE KEY" not in str(rows(tenant, "SELECT encode(sealed, 'escape') FROM git_credentials"))


def test_an_app_replaces_a_token(tenant, forge, app):
    forge.add("acme/a")
    add_organisation(tenant, forge)

    tenant.patch("/api/organisations/acme", app={"id": app.id, "private_key": app.pem})

    assert sync(tenant)["error"] is None
    assert any("/installation/repositories" in path for path, _ in forge.requests)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"private_key": "not a key"}, "must be the RSA private key"),
        ({"private_key": RSAKey.generate_key().as_pem(private=False).decode()}, "must be the RSA private key"),
        ({"private_key": ECKey.generate_key().as_pem(private=True).decode()}, "must be the RSA private key"),
        ({"id": "999"}, "does not accept this key for the app 999"),
        ({"path": "other"}, "is not installed on"),
        ({"forge": "gitlab"}, "Only GitHub has apps"),
    ],
)
def test_an_app_that_cannot_work_is_refused_with_the_cause(tenant, forge, app, change, cause):
    given = {"id": app.id, "private_key": app.pem, "path": "acme", "forge": "github"} | change
    request = {"url": f"{forge.url}/{given.pop('path')}", "forge": given.pop("forge"), "app": given}

    assert cause in tenant.http.post("/api/organisations", json=request).json()["detail"]
