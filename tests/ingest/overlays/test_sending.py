"""What leaves the machine, and what does not."""

import json

import pytest

from gyrus_cli.working_tree.masking import masked
from gyrus_shared.overlay_terms import MAX_FILE_BYTES, MAX_FILES
from tests.ingest.overlays.conftest import BILLING, FILES, NEW_FUNCTION
from tests.ingest.overlays.steps import overlay, send

SECRET = "hunter2-Xk29fQ7zLm"


def texts_in(requests):
    return {file["path"] for request in requests for file in request["files"] if "text" in file}


def test_a_clean_checkout_sends_nothing(member, checkout):
    checkout.write({"billing.py": BILLING, "shop.py": FILES["shop.py"].replace("\n", "\r\n"), "debug.log": "ignored"})
    assert send(member, checkout) == (None, [])


def test_a_clone_that_was_never_checked_out_has_deleted_nothing(member, origin, tmp_path):
    assert send(member, origin.clone(tmp_path / "empty", "--no-checkout")) == (None, [])


def test_only_the_text_that_the_server_lacks_is_sent(member, checkout):
    checkout.git("mv", "shop.py", "store.py")
    checkout.write({"billing.py": BILLING + NEW_FUNCTION, "one.py": "ONE = 1\n"})
    first, requests = send(member, checkout)
    assert texts_in(requests) == {"billing.py", "one.py"}

    again, requests = send(member, checkout)
    assert again == first
    assert len(requests) == 1
    assert texts_in(requests) == set()

    checkout.write({"one.py": "ONE = 2\n"})
    assert texts_in(send(member, checkout)[1]) == {"one.py"}


def test_secrets_links_and_excluded_files_stay_on_the_machine(member, checkout, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/plans.py").write_text("OUTSIDE = 1\n")
    (checkout.path / "link.py").symlink_to(tmp_path / "outside/plans.py")
    (checkout.path / "folder").symlink_to(tmp_path / "outside")
    checkout.write({".env": f"DB_PASSWORD={SECRET}\n", "private/payroll.py": "PAYROLL = 1\n"})
    checkout.write({"settings.py": FILES["settings.py"] + NEW_FUNCTION})
    checkout.commit(message=f"Use password={SECRET}")
    at, requests = send(member, checkout)
    assert [word for word in (SECRET, "OUTSIDE", "payroll", "PAYROLL") if word in json.dumps(requests)] == []
    changes = member.get("/api/changes", at=at, from_commit="main", file="settings.py")["changes"]
    assert [change["symbol"] for change in changes] == ["dunning_letter"]  # `connect` is masked alike on both sides


def test_a_secret_in_a_notebook_is_masked_through_its_escapes():
    notebook = {"cells": [{"cell_type": "code", "source": ["import os\n", f'password = "{SECRET}"\n', "print(1)"]}]}
    [cell] = json.loads(masked("a.ipynb", json.dumps(notebook, indent=1) + "\n"))["cells"]
    assert cell["source"] == ["import os\n", 'password = "[masked]"\n', "print(1)"]


def test_no_program_of_the_repository_runs_and_what_a_filter_stores_is_not_sent(member, checkout, tmp_path):
    checkout.write({".git/info/attributes": "billing.py filter=cry=pt\n"})
    checkout.git("config", "filter.cry=pt.clean", f"touch {tmp_path}/ran; cat")
    checkout.git("config", "filter.cry=pt.required", "true")
    checkout.git("config", "core.fsmonitor", f"touch {tmp_path}/ran")
    checkout.write({"billing.py": BILLING.replace("EUR", "USD")})
    at, requests = send(member, checkout)
    assert not (tmp_path / "ran").exists()
    assert texts_in(requests) == set()
    [warning] = member.get("/api/grep", at=at, pattern="EUR")["warnings"]
    assert warning.endswith("stored through a git filter, which may encrypt: billing.py.")


def test_files_go_in_several_requests_and_one_that_is_too_large_is_named(member, checkout):
    line = "A line of prose that is long enough to fill a file quickly, and says nothing at all.\n"
    checkout.write({f"{n}.txt": f"walrus {n}\n" + line * (MAX_FILE_BYTES // len(line) - 1) for n in range(3)})
    checkout.write({"huge.txt": "walrus\n" + line * (MAX_FILE_BYTES // len(line) + 1)})
    reply = member.get("/api/grep", at=overlay(member, checkout), pattern="walrus")
    assert [row["file"] for row in reply["rows"]] == ["0.txt", "1.txt", "2.txt"]
    assert reply["warnings"] == ["Any uncommitted changes to these files are left out, as over 512 KB: huge.txt."]


def test_past_the_limit_of_files_tracked_ones_come_first(member, checkout):
    checkout.write({f"a/{n:04}.bin": b"\0\1" for n in range(MAX_FILES)} | {"shop.py": "WALRUS = 1\n"})
    reply = member.get("/api/grep", at=overlay(member, checkout), pattern="WALRUS")
    assert reply["total_matched"] == 1
    assert reply["warnings"][0].endswith("past the limit of 1,000 files and 16 MB: a/0999.bin.")


def test_a_file_that_git_no_longer_tracks_or_that_is_in_conflict_is_read_from_disk(member, checkout):
    checkout.switch("other", "main")
    checkout.commit({"shop.py": "THEIRS = 1\n"})
    checkout.switch("main")
    checkout.commit({"shop.py": "OURS = 1\n"})
    checkout.git("merge", "other", check=False)
    checkout.git("rm", "--cached", "--quiet", "billing.py")
    reply = member.get("/api/grep", at=overlay(member, checkout), pattern="THEIRS|OURS|def refund", regex=True)
    rows = [(row["snippet"], row.get("uncommitted")) for row in reply["rows"]]
    assert rows == [("def refund(amount):", None), ("OURS = 1", True), ("THEIRS = 1", True)]


def test_the_server_masks_and_excludes_for_a_client_that_does_not(member, origin):
    files = [
        {"path": "keys.py", "hash": "1" * 40, "text": f'password = "{SECRET}"\n'},
        {"path": "private/keys.py", "hash": "2" * 40, "text": "password = 1\n"},
    ]
    at = member.post("/api/overlays", commit=origin.head, files=files)["at"]
    rows = member.get("/api/grep", at=at, pattern="password", file="keys.py")["rows"]
    assert [row["snippet"] for row in rows] == ['password = "[masked]"']


@pytest.mark.parametrize("path", ["../a.py", "/a.py", "a//b.py", "", "a\0.py"])
def test_a_path_that_git_could_not_hold_is_refused(member, origin, path):
    assert member.http.post("/api/overlays", json={"commit": origin.head, "deleted": [path]}).status_code == 422
