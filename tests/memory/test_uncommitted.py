"""Notes about code that is only in a member's working tree."""

import pytest

from tests.ingest.overlays.steps import overlay

CHARGE = "def {}(payment):\n    receipt = vendor.charge(payment, attempts={})\n    return archive(receipt)\n"
NEW = "def void_charge(payment):\n    return vendor.void(payment)\n"
PROJECT = {"repo": "project"}


@pytest.fixture
def teammate(owner, repo):
    repo.commit({"pay.py": CHARGE.format("charge_card", 2)})
    owner.tenant.index(repo)
    return owner.teammate("bo")


def states(member, note, at=None):
    shown = member.tenant.get(f"/api/memories/{note}", at=at) if at else member.show(note)
    return [anchor["state"] for anchor in shown["anchors"]]


def test_a_note_on_uncommitted_code_holds_for_all_once_that_is_committed(owner, teammate, repo):
    files = {"pay.py": CHARGE.format("charge_card", 5), "unannounced.py": NEW}
    repo.write(files)
    at = overlay(owner.tenant, repo)
    note = owner.add("charge_card tries hard, and void_charge does not.", at=at, **PROJECT)
    assert states(owner, note, at) == ["current", "current"]
    assert [each["id"] for each in owner.tenant.get("/api/symbol/void_charge", at=at)["notes"]] == [note]
    assert states(teammate, note) == ["elsewhere", "elsewhere"]
    seen = [teammate.show(note), teammate.export(), teammate.tenant.retrieve("charge_card tries hard")]
    assert "unannounced" not in str(seen)

    repo.commit(files)
    owner.tenant.index(repo)
    assert states(teammate, note) == ["current", "current"]
    culprit = repo.commit({"unannounced.py": NEW.replace("void(", "cancel(")})
    owner.tenant.index(repo)
    assert teammate.show(note)["anchors"][1]["changed_by"]["commit"] == culprit


def test_an_edit_makes_a_note_stale_for_its_editor_alone(owner, teammate, repo):
    note = teammate.add("charge_card tries twice for the vendor's sake.", **PROJECT)
    repo.write({"pay.py": CHARGE.format("take_payment", 2)})
    [renamed] = owner.tenant.get("/api/symbol/take_payment", at=overlay(owner.tenant, repo))["notes"]
    assert (renamed["id"], renamed["stale"]) == (note, False)

    repo.write({"pay.py": CHARGE.format("charge_card", 3)})
    at = overlay(owner.tenant, repo)
    [edited] = owner.tenant.retrieve("charge_card", at=at)["notes"]
    assert edited["how"] == "stale: charge_card changed in your uncommitted changes"
    assert owner.listed(stale=True, at=at, **PROJECT) == [note]
    assert states(teammate, note) == ["current"]
    assert "changed in your uncommitted changes" in owner.tenant.cli("memory", "show", note, cwd=repo.path).stdout

    assert not owner.do("confirm", note, at=at)["stale"]
    assert states(teammate, note) == ["current"]
    repo.write({"pay.py": "import vendor\n"})
    assert states(owner, note, overlay(owner.tenant, repo)) == ["gone"]
