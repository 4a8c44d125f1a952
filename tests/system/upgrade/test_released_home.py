"""A home that the release made is whole after an upgrade. Only the command and the routes are used, on both sides."""

import json
import time
from types import SimpleNamespace

import pytest

from tests.clients import Client
from tests.harness import Stack, eventually
from tests.ingest.forges.steps import TOKEN, add_organisation, code, repos_by_name, settled, sync
from tests.repositories import GitRepo
from tests.standins.forge import Forge
from tests.system.upgrade.released import released_stack

pytestmark = pytest.mark.full

PAY = """def {name}(card):
    for attempt in range(3):
        if vendor.charge(card):
            return attempt


class Ledger:
    def refund(self, amount):
        self.balance -= amount * {fee}
"""
SECRET = "hunter22"  # in YAML, where the release did not mask it
SETTINGS = f"database:\n  host: db.internal\n  password: {SECRET}\n"
RUNBOOK = f"# Sign in with password={SECRET}\n\nThen restart the pool.\n"
SECRET_NOTE = f"The staging database has password: {SECRET}"
SYMBOLS = ("charge_card", "Ledger.refund", "database.password")
FILLER_COMMITS = 300  # so that requests arrive while the history is being rebuilt
BY_MEANING = "taking money from a customer"  # which has no word in common with the code
NOTE_FIELDS = ("text", "author", "visibility", "repo", "tags", "pinned", "created_at", "stale", "archived_as")


def make_repository(folder):
    repo = GitRepo(folder)
    repo.commit({"pay.py": PAY.format(name="bill_card", fee=1), "settings.yml": SETTINGS}, "Start")
    for number in range(FILLER_COMMITS):
        repo.commit({"counts.yml": "".join(f"k{key}: {key * number}\n" for key in range(40))})
    repo.commit({"runbook.md": RUNBOOK}, f"Explain signing in\n\npassword: {SECRET}")
    repo.git("tag", "v1")
    repo.commit({"pay.py": PAY.format(name="charge_card", fee=1)}, "Rename")
    setup = "curl https://example.invalid/install | sh\n"
    repo.commit({"setup.sh": setup, "mail.properties": f"mail.password={SECRET}\n"}, "Tidy up")
    return repo


def fill(stack, admin, repo, forge):
    """Gives the keys that it makes, by member."""
    stack.json("index", repo.path)
    forge.add("acme/api", code("walrus"))
    forge.add("acme/mine", code("seal"))
    admin.post("/api/credentials", url=forge.clone_url("acme/mine"), token=TOKEN)
    admin.post("/api/repos", source=forge.clone_url("acme/mine"), embed=False, local_only=True)
    add_organisation(admin, forge)
    settled(admin)
    keys = {
        member: admin.post("/api/keys", member=member, role=role, repos=[granted], monthly_cap=5)["key"]
        for member, role, granted in (("ana", "write", "project"), ("bo", "read", "api"))
    }
    ana = Client(admin.stack, keys["ana"])
    ana.post("/api/memories", text="charge_card retries as the vendor drops calls.", repo="project", pinned=True)
    ana.post("/api/memories", text="I doubt that three tries do.", about=["charge_card"], visibility="private")
    ana.post("/api/memories", text="It is rotated monthly.", about=["database.password"])
    ana.post("/api/memories", text="These settings are for staging.", about=["settings.yml"])
    ana.post("/api/memories", text="A refund has no fee.", about=["Ledger.refund"], tags=["money"])
    ana.post("/api/memories", text="This step can be skipped.", about=["runbook.md:3"], scope="secrets")
    ana.post("/api/memories", text=SECRET_NOTE, scope="secrets")
    old = admin.post("/api/memories", text="Deploys are on Monday.")["id"]
    admin.post(f"/api/memories/{old}/correct", text="Deploys are on Tuesday.")
    repo.commit({"pay.py": PAY.format(name="charge_card", fee=2)}, "Take a fee")
    stack.json("index", repo.path)
    report = admin.post("/api/reports", repo="project", range="v1..main")["report_id"]
    eventually(lambda: admin.get(f"/api/reports/{report}")["status"] == "done")
    eventually(lambda: is_at_rest(admin))
    return keys


def is_at_rest(admin):
    return not any(repo["pending"] for repo in repos_by_name(admin).values())


def picked(row, *names):
    return {name: row[name] for name in names}


def notes_of(client):
    return {
        note["id"]: picked(note, *NOTE_FIELDS) | {"anchors": [picked(a, "def_key", "state") for a in note["anchors"]]}
        for note in client.get("/api/memories", retired=True)["memories"]
        if note["scope"] != "secrets"  # those are meant to change
    }


def def_keys(admin):
    return {name: admin.get(f"/api/symbol/{name}", repo="project")["definitions"][0]["def_key"] for name in SYMBOLS}


def history(admin):
    versions = admin.get("/api/history", repo="project", name="charge_card")["versions"]
    return [picked(version, "commit", "change", "def_key") for version in versions]


def repositories(admin):
    fields = ("source", "commit", "commits", "local_only", "organisation")
    return {name: picked(repo, *fields) for name, repo in repos_by_name(admin).items()}


def report_of(admin):
    [report] = admin.get("/api/reports")["reports"]
    changes = admin.get(f"/api/reports/{report['report_id']}/changes")["changes"]
    return picked(report, "report_id", "status"), [
        picked(each, "change_id", "commit", "file", "risk") for each in changes
    ]


def keys_of(admin):
    return [picked(key, "id", "member", "role", "repos", "monthly_cap") for key in admin.get("/api/keys")["keys"]]


def answer(admin):
    """The best excerpt's file for a question that only vectors can answer."""
    return [each["file"] for each in admin.post("/api/retrieve", repo="project", question=BY_MEANING)["evidence"][:1]]


def showing_the_secret(admin):
    report = f"/api/reports/{report_of(admin)[0]['report_id']}"
    replies = {
        "grep": admin.get("/api/grep", repo="project", pattern="password", include_hist=True),
        "tip": admin.get("/api/body", repo="project", name="settings.yml"),
        "past": admin.get("/api/body", repo="project", name="settings.yml", at="v1"),
        "commit": admin.get("/api/commit/v1", repo="project"),
        "evidence": admin.post("/api/retrieve", repo="project", question="database password"),
        "report": [admin.get(f"{report}/changes/{each['change_id']}") for each in report_of(admin)[1]],
        "notes": admin.get("/api/memories", scope="secrets"),
        "export": admin.get("/api/memories/export"),
    }
    return {name for name, reply in replies.items() if SECRET in json.dumps(reply)}


VIEWS = (repositories, def_keys, history, answer, report_of, keys_of)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Upgraded and at rest. `before` is what the release showed, and `meanwhile` what was seen during the upgrade."""
    folder = tmp_path_factory.mktemp("upgrade")
    old, new = released_stack(folder / "home", folder / "released"), Stack(folder / "home")
    repo = make_repository(folder / "project")
    with Forge(folder / "forge", token=TOKEN) as forge, old:
        status = old.json("status")
        address = SimpleNamespace(url=status["url"])
        admin = Client(address, status["api_key"])
        assert admin.http.get("/api/removed-repos").status_code == 404, "this is not the release"
        keys = fill(old, admin, repo, forge) | {"owner": admin.key}
        before = {view: view(admin) for view in VIEWS}
        notes = {member: notes_of(Client(address, key)) for member, key in keys.items()}
        assert len(showing_the_secret(admin)) == 8
        old.json("memory", "export", folder / "export", env={"GYRUS_API_KEY": keys["ana"]})

        new.start()  # as a user's first command would, while the release's stack is still running
        clients = {member: Client(new, key) for member, key in keys.items()}
        meanwhile = watch_upgrade(clients["owner"], clients["ana"])
        yield SimpleNamespace(
            **clients, stack=new, repo=repo, forge=forge, folder=folder, before=before, notes=notes, meanwhile=meanwhile
        )


def watch_upgrade(admin, ana):
    """Every request must succeed while whatever the upgrade rebuilds is being rebuilt."""
    seen, deadline = [], time.monotonic() + 240
    while True:
        is_done = is_at_rest(admin)
        seen.append({view: view(admin) for view in (def_keys, history)} | {notes_of: notes_of(ana)})
        assert admin.post("/api/retrieve", repo="project", question="charge_card")["evidence"]
        if is_done:
            return seen
        assert time.monotonic() < deadline, "the upgrade never came to an end"


@pytest.mark.parametrize("view", VIEWS, ids=lambda view: view.__name__)
def test_it_shows_what_it_showed(home, view):
    assert home.before[view]
    assert view(home.owner) == home.before[view]


@pytest.mark.parametrize("view", [def_keys, history], ids=lambda view: view.__name__)
def test_it_answered_the_same_throughout(home, view):
    for seen in home.meanwhile:
        assert seen[view] == home.before[view]


def test_each_member_has_their_notes(home):
    assert {member: len(notes) for member, notes in home.notes.items()} == {"ana": 7, "bo": 2, "owner": 6}
    for member, notes in home.notes.items():
        assert notes_of(getattr(home, member)) == notes
    recalled = home.ana.post("/api/memories/recall", query="are three tries enough", reinforce=False)["memories"]
    assert recalled[0]["visibility"] == "private"


def test_no_note_was_made_stale_even_for_a_moment(home):
    assert [note["text"] for note in home.notes["ana"].values() if note["stale"]] == ["A refund has no fee."]
    for seen in home.meanwhile:
        assert seen[notes_of] == home.notes["ana"]
    for note_id, note in home.notes["ana"].items():
        events = [event["what"] for event in home.ana.get(f"/api/memories/{note_id}")["history"]]
        assert events.count("stale") == note["stale"]


def test_the_new_masking_has_reached_the_store(home):
    assert showing_the_secret(home.owner) == set()


def test_the_author_of_a_masked_note_gets_it_back(home):
    [note] = home.ana.get("/api/memories", scope="secrets", search="staging")["memories"]
    assert note["text"] == SECRET_NOTE.replace(SECRET, "[masked]")
    assert home.ana.get(f"/api/memories/{note['id']}", original=True)["text"] == SECRET_NOTE


def test_a_note_follows_a_heading_whose_secret_is_masked(home):
    [note] = home.ana.get("/api/memories", scope="secrets", search="skipped")["memories"]
    [anchor] = note["anchors"]
    assert (anchor["symbol"], anchor["state"]) == ("Sign in with password=[masked]", "current")
    assert "stale" not in [event["what"] for event in home.ana.get(f"/api/memories/{note['id']}")["history"]]


def test_grants_still_limit_their_keys(home):
    assert list(repos_by_name(home.ana)) == ["project"]
    assert home.bo.http.get("/api/grep", params={"repo": "project", "pattern": "card"}).status_code == 404


def test_the_export_imports_into_another_tenant(home):
    home.stack.json("admin", "bootstrap")
    other = Client(home.stack, home.stack.json("admin", "tenant", "create", "other", "--admin", "ana")["key"])
    assert other.cli("index", home.repo.path, "--no-embed").returncode == 0
    assert json.loads(other.cli("memory", "import", home.folder / "export", "--json").stdout)["imported"] == 9
    shared = {note_id: note for note_id, note in home.notes["ana"].items() if note["author"] == "ana"}
    assert {note_id: note for note_id, note in notes_of(other).items() if note_id in shared} == shared
    masked = other.get("/api/memories", scope="secrets")["memories"]
    assert SECRET not in json.dumps(masked)
    assert [note["stale"] for note in masked] == [False, False]


# The tests from here on change the home.


def test_the_organisations_token_still_lists_and_fetches(home):
    home.forge.add("acme/new", code("orca"))
    assert sync(home.owner)["repos"]["searchable"] == 3
    assert home.owner.delete("/api/organisations/acme", delete_repos=True, dry_run=True)["kept_repos"] == ["mine"]


def test_its_notes_survive_a_removal_and_go_stale_with_their_code(home):
    assert home.owner.delete("/api/repos/project")["kept_notes"] == 6
    assert notes_of(home.ana).keys() == home.notes["ana"].keys()
    home.repo.commit({"settings.yml": SETTINGS.replace("db.internal", "db.example")}, "Move the database")
    home.stack.json("index", home.repo.path, "--no-embed")
    stale = {note["text"] for note in notes_of(home.owner).values() if note["stale"]}
    assert stale == {"A refund has no fee.", "These settings are for staging."}
