"""Export and import, and the command."""

import json

import pytest

from gyrus_cli.note_files import read_notes
from gyrus_shared.errors import BadInput
from tests.clients import Tenant
from tests.memory.members import Member

CODE = "def send_invoice(order):\n    return mail(order, attempts={})\n"


def test_an_export_comes_back_whole(owner, repo, tmp_path):
    repo.commit({"mail.py": CODE.format(1)})
    owner.tenant.index(repo)
    colleague = owner.teammate("colleague")
    stale = colleague.add("send_invoice tries once.", repo="project", tags=["mail"], created_at="2029-12-24")
    owner.add_many(["Cafés close at six.", "cafés close at six"])
    owner.add_many(["The port is 80.", "The port is 81."], key="port", scope="ops")
    owner.do("forget", owner.add("My own doubt.", visibility="private"))
    colleague.recall("when do cafés close")
    culprit = repo.commit({"mail.py": CODE.format(2)})
    owner.tenant.index(repo)
    owner.consolidate()
    exported = owner.tenant.cli("memory", "export", tmp_path / "out", "--json")
    assert json.loads(exported.stdout)["notes"] == 7
    assert sorted(str(file.parent.relative_to(tmp_path / "out")) for file in tmp_path.glob("out/*/*/*.json")) == [
        "2029/12",
        "2030/01",
    ]

    other = Member.founding(Tenant(owner.tenant.stack))
    other.teammate("colleague")
    other.tenant.index(repo)
    assert "Imported 7 notes" in other.tenant.cli("memory", "import", tmp_path / "out").stdout
    assert other.export() == owner.export()
    assert other.show(stale)["anchors"][0]["changed_by"]["commit"] == culprit
    assert list(other.peek("cafés")) == list(owner.peek("cafés"))
    assert other.tenant.post("/api/memories/import", memories=owner.export())["present"] == 7

    # Notes that were destroyed with their repository can be imported again.
    backup = other.export()
    other.http.delete("/api/repos/project?delete_notes=true").raise_for_status()
    assert stale not in other.peek("send_invoice")
    other.tenant.index(repo)
    assert other.tenant.post("/api/memories/import", memories=backup)["imported"] == 1
    assert stale in other.peek("send_invoice")


def test_only_an_admin_imports_in_another_name(owner):
    record = {"id": "a" * 16, "text": "Said so.", "visibility": "tenant", "author": "owner", "created_at": "2029-12-31"}
    imported = owner.teammate("colleague").tenant.post("/api/memories/import", memories=[record])
    assert owner.show("aaaa")["author"] == "colleague"
    assert len(imported["warnings"]) == 1


def test_a_merge_that_shares_an_id_with_its_source_is_refused(tenant):
    record = {"id": "a" * 16, "text": "Said so.", "visibility": "tenant", "author": "owner", "created_at": "2024-12-31"}
    reply = tenant.http.post("/api/memories/import", json={"memories": [record | {"sources": [record]}]})
    assert reply.status_code == 400
    assert "an id of its own" in reply.text


def test_the_command_defaults_to_the_checkouts_repository(owner, repo):
    repo.commit({"mail.py": CODE.format(1)})
    owner.tenant.index(repo)
    added = owner.tenant.cli("memory", "add", "send_invoice is \x1b[2Jslow", "--json", cwd=repo.path)
    assert json.loads(added.stdout)["repo"] == "project"
    culprit = repo.commit({"mail.py": CODE.format(2)}, "Try twice")
    shown = owner.tenant.cli("memory", "recall", "send_invoice", cwd=repo.path).stdout
    assert all(part in shown for part in ("STALE", culprit[:12], "Try twice", "\\x1b[2Jslow"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_reads_the_same_in_any_encoding(tmp_path, encoding):
    notes = [{"text": "Le café est fermé à côté de l'entrée, déjà."}]
    file = tmp_path / "notes.json"
    file.write_text(json.dumps(notes, ensure_ascii=False, indent=1), encoding=encoding, newline="\r\n")
    assert read_notes(file) == notes


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("7", "list of notes"),
        ('{"format": 2}', "format 2"),
        ('[{"text": "a"}, {"text": ""}]', "Note 2 .*`text`"),
        ('[{"text": "a", "visiblity": "private"}]', "visiblity"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, cause):
    (tmp_path / "notes.json").write_text(content)
    with pytest.raises(BadInput, match=cause):
        read_notes(tmp_path / "notes.json")


def file_dated(folder, written):
    (file := folder / "notes.json").write_text(json.dumps([{"text": "The ferry left.", "created_at": written}]))
    return file


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("20241203", "2024-12-03T00:00:00Z"),
        (20241203, "2024-12-03T00:00:00Z"),
        ("20241203T0930", "2024-12-03T09:30:00Z"),
        ("2024-12-03", "2024-12-03T00:00:00Z"),
        ("2024-12-03 09:30:00.5+01:00", "2024-12-03T08:30:00.500000Z"),
        (1733218200, "2024-12-03T09:30:00Z"),
        ("1733218200000", "2024-12-03T09:30:00Z"),
    ],
)
def test_a_date_is_read_as_it_was_meant(tmp_path, written, meant):
    assert read_notes(file_dated(tmp_path, written))[0]["created_at"] == meant


@pytest.mark.parametrize(
    "written", ["2024", 2024, "202412", "241203", 45629, "2024120309", "202412030930", "20241303", "03/12/2024", 0, 1.5]
)
def test_digits_that_are_no_date_are_refused(tmp_path, written):
    with pytest.raises(BadInput, match="`created_at` must be a date"):
        read_notes(file_dated(tmp_path, written))


def test_the_routes_read_dates_as_the_import_does(tenant):
    assert tenant.post("/api/memories", text="Moved.", created_at="20241203")["created_at"].startswith("2024-12-03")
    assert tenant.http.get("/api/audit", params={"since": "2024"}).status_code == 422
