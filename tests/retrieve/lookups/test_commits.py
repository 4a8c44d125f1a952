import json

from tests.retrieve.lookups.samples import OTHER, function


def names(changes):
    return [(change["file"], change["symbol"]) for change in changes]


def test_a_commit_lists_files_and_symbols_by_their_addresses_then(tenant, repo):
    repo.commit({"a.py": OTHER + function("tally") + "\n\nGONE = 1\nLIMIT = 1\n", "run.sh": "true\n"})
    (repo.path / "run.sh").chmod(0o755)
    after = OTHER + function("count") + "\n\nLIMIT = 2\n\n\nclass Fresh:\n    pass\n"
    commit = repo.commit({"a.py": after, "data.bin": b"\0\1\2"}, "Rework\n\nAt length.", author="Other Author")
    repo.git("tag", "release/1")
    repo.commit({"a.py": None, "b.py": after})
    tenant.index(repo)

    reply = tenant.get(f"/api/commit/{commit[:7]}")
    assert reply == tenant.get("/api/commit/release/1") == tenant.get("/api/commit/main~1")
    assert (reply["commit"], reply["author"], reply["message"]) == (commit, "Other Author", "Rework\n\nAt length.")
    assert [(f["file"], f["change"], f["old_mode"], f["mode"], f["reason"]) for f in reply["files"][:2]] == [
        ("a.py", "updated", "100644", "100644", None),
        ("data.bin", "added", None, "100644", "binary"),
    ]
    assert (reply["files"][2]["old_mode"], reply["files"][2]["mode"]) == ("100644", "100755")
    assert names(reply["new"]) == [("a.py", "Fresh")]
    assert names(reply["obsoleted"]) == [("a.py", "GONE")]
    assert names(reply["updated"]) == [("a.py", "LIMIT"), ("a.py", "count")]
    assert [(change["old_symbol"], change["symbol"]) for change in reply["moved"]] == [("tally", "count")]
    paged = tenant.get(f"/api/commit/{commit}", limit=1, diffs=True)
    assert len(paged["files"]) == 1
    assert paged["totals"]["files"] == 3
    assert paged["updated"][0]["diff"].endswith("-LIMIT = 1\n+LIMIT = 2\n")

    moved = tenant.get("/api/commit/main")
    assert moved["files"][0]["old_file"] == "a.py"
    assert moved["new"] == []
    assert moved["updated"] == []
    assert len(moved["moved"]) == 4


def test_a_merge_lists_what_it_adds_itself(tenant, repo):
    start = repo.commit({"a.py": "A = 1\n"})
    repo.switch("side", "HEAD")
    side = repo.commit({"b.py": "B = 1\n"})
    repo.switch("main")
    merge = repo.merge("side", files={"c.py": "SLIPPED_IN = 1\n"})
    tenant.index(repo)
    reply = tenant.get(f"/api/commit/{merge}")
    assert names(reply["new"]) == [("c.py", "SLIPPED_IN")]
    assert [(file["file"], file["own"]) for file in reply["files"]] == [("c.py", True), ("b.py", False)]

    steps = tenant.get("/api/timeline", from_commit=start)["commits"]
    assert [(s["commit"], names(s["changes"])) for s in steps] == [
        (merge, names(reply["new"])),
        (side, [("b.py", "B")]),
    ]
    assert [step["commit"] for step in tenant.get("/api/timeline", file="b.py")["commits"]] == [side]
    assert "empty" in tenant.get("/api/timeline", from_commit=merge, at=start)["warnings"][0]


def test_the_commands_print_text_that_cannot_act_on_the_terminal(tenant, repo):
    repo.commit({"a.py": "def greet():\n    return 1\n\n\ndef main():\n    greet()\n"})
    repo.commit({"a.py": "def greet():\n    return '\x1b[2J'\n\n\ndef main():\n    greet()\n"}, "Clear \x1b[2J")
    tenant.index(repo)
    expected = {
        ("grep", "return"): "2  return '\\x1b[2J'",
        ("symbol", "greet"): "Called by (1)\n  a.py:6  main",
        ("show", "greet", "--at", "HEAD~1"): "2      return 1",
        ("history", "greet"): "+    return '\\x1b[2J'",
        ("commit",): "~ updated   greet  a.py",
        ("timeline", "HEAD~1.."): "Test Author  Clear \\x1b[2J",
    }
    for command, text in expected.items():
        printed = tenant.cli(*command, cwd=repo.path).stdout
        assert text in printed
        assert "\x1b" not in printed
    assert json.loads(tenant.cli("commit", "--json", cwd=repo.path).stdout) == tenant.get("/api/commit/main")
