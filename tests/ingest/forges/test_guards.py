"""What a tenant may have fetched and read, and with whose credentials. Every host here is a stand-in on loopback."""

import pytest

from gyrus_ingest.git.remotes import Remote
from gyrus_ingest.git.sources import check_path
from gyrus_ingest.repos import guards
from gyrus_ingest.repos.guards import Allowance
from gyrus_shared import sealing
from gyrus_shared.errors import BadInput, Conflict
from gyrus_shared.forges.addresses import Address
from gyrus_shared.forges.credentials import Credential
from gyrus_shared.settings import Settings
from gyrus_shared.tenancy.owner import FIRST_TENANT
from tests.clients import engine_for
from tests.ingest.forges.steps import TOKEN, add_organisation, allow, code, settled, skipped
from tests.repositories import GitRepo


def test_urls_are_judged_by_host_and_port_and_odd_ones_are_refused():
    allowance = Allowance(hosts=["a.test", "b.test:8443", "*.c.test"], borrows_credentials=True)
    for url in (
        "https://A.test/x",
        "https://a.test:443/x",
        "git@a.test:x",
        "https://b.test:8443/x",
        "git://d.c.test/x",
    ):
        allowance.require_host(url)
    for url in (
        *("https://a.test:8443/x", "https://b.test/x", "https://a.test.z.test/x", "https://zc.test/x"),
        *(
            "https://a.test@z.test/x",
            "https://z.test#.c.test/x",
            "https://z.test\\.c.test/x",
            "https://z.test?.c.test/",
        ),
        *("ssh://a.test/x@[z.test]/y", "git://a.test/x@%5Bz.test%5D/y", "a.test::x", "ftp://a.test/x", "a.test:x\n"),
    ):
        with pytest.raises(BadInput):
            allowance.require_host(url)
    with pytest.raises(BadInput, match="ssh keys"):
        Allowance(hosts=["*"]).require_host("git@a.test:x")


def test_a_credential_covers_only_what_lies_under_its_url():
    mine = Address.on_the_web("a.test/team")
    assert mine.covers(Address.parse("https://a.test/team/x.git"))
    for url in ("https://a.test/team2/x", "http://a.test/team/x", "https://a.test:444/team/x"):
        assert not mine.covers(Address.parse(url))
    assert Address.parse("https://a.test/team/../x") is None


def test_a_secret_opens_only_in_its_place_and_outlives_a_rotation(monkeypatch, tmp_path):
    def use(keys):
        monkeypatch.setattr(sealing, "settings", lambda: Settings(home=tmp_path, secret_key=keys))

    use(None)
    with pytest.raises(Conflict, match="GYRUS_SECRET_KEY"):
        sealing.seal(TOKEN, 1, "here")
    use("o" * 32)
    sealed = sealing.seal(TOKEN, 1, "here")
    use(f"{'n' * 32},{'o' * 32}")
    assert sealing.unseal(sealed, 1, "here") == TOKEN
    assert not sealed.startswith(sealing.sealing_key_id())
    for place in ((2, "here"), (1, "there")):
        with pytest.raises(Conflict):
            sealing.unseal(sealed, *place)


def test_only_the_operators_tenant_borrows_the_workers_credentials(forge, tmp_path, monkeypatch):
    forge.add("acme/api", code("walrus"))
    url, helper = forge.clone_url("acme/api"), f"!echo username=u; echo password={TOKEN} #"
    monkeypatch.setenv("HOME", str(tmp_path))
    for name, text in {
        ".netrc": f"machine 127.0.0.1 login u password {TOKEN}\n",
        ".gitconfig": f'[credential]\nhelper = "{helper}"\n',
    }.items():
        (tmp_path / name).write_text(text)
        assert Remote(url, Allowance(["*"], borrows_credentials=True), None).list_refs()
        with pytest.raises(BadInput, match="gyrus credentials set"):
            Remote(url, Allowance(["*"]), None).list_refs()
        (tmp_path / name).unlink()


def first_tenants_allowance(stack, monkeypatch, **settings):
    monkeypatch.setattr(guards, "settings", lambda: Settings(home=stack.home, **settings))
    with engine_for(stack.owner_database_url).begin() as db:
        tenant_id = db.exec_driver_sql("SELECT id FROM tenants WHERE name = %s", (FIRST_TENANT,)).scalar_one()
        db.exec_driver_sql("SET LOCAL ROLE gyrus_service")
        db.exec_driver_sql("SELECT set_config('gyrus.tenant', %s, true)", (str(tenant_id),))
        return guards.allowance_of(db)


def test_on_a_server_the_first_tenant_starts_with_no_host(stack, monkeypatch):
    with pytest.raises(BadInput, match=r"GYRUS_GIT_HOSTS.*tenant change local --git-host a\.test"):
        first_tenants_allowance(stack, monkeypatch).require_host("https://a.test/x")


def test_on_a_server_the_workers_credentials_are_lent_only_on_request(stack, monkeypatch):
    with pytest.raises(BadInput, match="GYRUS_LEND_GIT_CREDENTIALS"):
        first_tenants_allowance(stack, monkeypatch, git_hosts="*").require_host("git@a.test:x")
    assert first_tenants_allowance(stack, monkeypatch, lend_git_credentials=True).borrows_credentials


def test_a_url_without_its_suffix_works_with_a_token(forge, tmp_path):
    pushed = forge.add("acme/api", code("walrus")).git.head
    Remote(f"{forge.url}/acme/api", Allowance([forge.host]), Credential("u", TOKEN)).fetch(tmp_path / "mirror.git")
    assert GitRepo(tmp_path / "mirror.git").head == pushed


def test_a_redirect_is_followed_only_to_any_host_and_with_no_token(forge, open_forge):
    forge.token = None
    open_forge.add("acme/api", code("walrus"))
    forge.add("acme/moved", redirect=open_forge.clone_url("acme/api"))
    url = forge.clone_url("acme/moved")
    for allowance, credential in ((Allowance([forge.host]), None), (Allowance(["*"]), Credential("u", TOKEN))):
        with pytest.raises(BadInput, match=f"redirect.* give {open_forge.clone_url('acme/api')}"):
            Remote(url, allowance, credential).list_refs()
    assert open_forge.requests == []
    assert Remote(url, Allowance(["*"]), None).list_refs()


@pytest.mark.parametrize("way", ["alternates", "relative alternates", "objects", "pack", "gitdir"])
def test_a_folder_cannot_borrow_from_outside_the_roots(repo, tmp_path, way):
    repo.commit(code("private"))
    inside, allowance = GitRepo(tmp_path / "allowed/inside"), Allowance(roots=[tmp_path / "allowed"])
    inside.commit(code("public"))
    assert check_path(inside.path, allowance)
    mine, theirs = inside.path / ".git", repo.path / ".git"
    if way.endswith("alternates"):
        target = theirs / "objects" if way == "alternates" else "../../../../project/.git/objects"
        (mine / "objects/info/alternates").write_text(f"{target}\n")
    elif way == "gitdir":
        mine.rename(tmp_path / "away")
        mine.write_text(f"gitdir: {theirs}\n")
    else:
        part = "objects" if way == "objects" else "objects/pack"
        (mine / part).rename(tmp_path / "away")
        (mine / part).symlink_to(theirs / part)
    with pytest.raises(BadInput, match="GYRUS_LOCAL_ROOTS"):
        check_path(inside.path, allowance)


def test_hosts_are_checked_on_every_way_in_and_at_each_fetch(tenant, forge, open_forge, repo):
    forge.add("acme/api", code("walrus"))
    forge.add("acme/away", url=open_forge.clone_url("acme/api"))
    allow(tenant, hosts=[forge.host], roots=[])
    for route in ("repos", "index-plan", "coverage"):
        for source in (open_forge.clone_url("acme/api"), str(repo.path)):
            assert "This server does not" in tenant.http.post(f"/api/{route}", json={"source": source}).text
    for place in ({"url": f"{open_forge.url}/acme"}, {"url": f"{forge.url}/acme", "api_url": open_forge.url}):
        assert "does not fetch" in tenant.http.post("/api/organisations", json=place | {"forge": "github"}).text

    tenant.post("/api/credentials", url=f"{forge.url}/acme", token=TOKEN)
    tenant.index(forge.clone_url("acme/api"), name="chosen")
    add_organisation(tenant, forge)
    assert settled(tenant)["repos"]["total"] == 1
    assert tenant.get("/api/repos/chosen")["organisation"] == "acme"
    assert "does not fetch" in skipped(tenant)["acme/away"]
    assert open_forge.requests == []

    allow(tenant, hosts=[])

    with tenant.db() as db:
        db.exec_driver_sql("UPDATE jobs SET state = 'queued' WHERE kind = 'tip'")
    assert "does not fetch" in tenant.settled("chosen")["jobs"][0]["error"]


def test_roles_and_grants_on_repositories(tenant, repo, tmp_path):
    repo.commit(code("walrus"))
    hidden, source = repo.clone(tmp_path / "hidden"), str(repo.path)
    tenant.index(repo)
    tenant.index(hidden)
    reader, limited = tenant.member("reader", "read"), tenant.member("limited", "write", ["project"])

    assert reader.http.post("/api/repos", json={"source": source}).status_code == 403
    assert reader.http.post("/api/repos", json={"source": source, "keep_scope": True}).status_code == 202
    assert limited.http.post("/api/repos", json={"source": source, "embed": False}).status_code == 202
    assert limited.http.delete("/api/repos/project").status_code == 403
    attempts = [
        {"source": str(hidden.path)},
        {"source": "/nowhere"},
        *({"source": source, "name": n} for n in ("hidden", "free")),
    ]
    replies = [limited.http.post(f"/api/{route}", json=each) for each in attempts for route in ("repos", "index-plan")]
    assert {(reply.status_code, reply.text) for reply in replies} == {(403, replies[0].text)}
