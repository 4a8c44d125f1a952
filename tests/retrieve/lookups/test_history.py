import pytest

from tests.retrieve.lookups.samples import OTHER, function

UNRELATED = "def tally():\n    raise NotImplementedError\n"


def key(tenant, name, at):
    return tenant.get("/api/body", name=name, at=at)["def_key"]


def story(tenant, **query):
    return [(version["commit"], version["change"]) for version in tenant.get("/api/history", **query)["versions"]]


def test_any_key_gives_the_whole_lineage_and_the_body_at_any_commit(tenant, repo):
    start = repo.commit({"a.py": OTHER, "b.py": "B = 1\n\n\n"})
    added = repo.commit({"a.py": OTHER + function("tally")})
    repo.commit({"a.py": "import os\n\n" + OTHER + function("tally")})
    edited = repo.commit({"a.py": OTHER + function("tally", 2)}, "Double it")
    renamed = repo.commit({"a.py": OTHER + function("count", 2)})
    moved = repo.commit({"a.py": OTHER, "b.py": "B = 1\n\n\n" + function("count", 2)})
    deleted = repo.commit({"b.py": "B = 1\n"})
    revived = repo.commit({"b.py": "B = 1\n\n\n" + function("count", 3)})
    tenant.index(repo)

    expected = [(revived, "added"), (deleted, "deleted"), (moved, "moved"), (renamed, "renamed")]
    expected += [(edited, "updated"), (added, "added")]
    bodies = {added: function("tally"), renamed: function("count", 2), moved: function("count", 2)}
    for def_key in (key(tenant, "tally", added), key(tenant, "count", renamed), key(tenant, "count", revived)):
        assert story(tenant, def_key=def_key) == expected
        assert story(tenant, def_key=def_key, at=edited) == expected[-2:]
        for commit, code in bodies.items():
            body = tenant.get("/api/body", def_key=def_key, commit=commit[:10])
            assert (body["code"], body["commit"]) == (code, commit)
        for commit, cause in ((start, f"added in {added[:12]}"), (deleted, f"deleted in {deleted[:12]}")):
            response = tenant.http.get("/api/body", params={"def_key": def_key, "at": commit})
            assert response.status_code == 404, response.text
            assert cause in response.text, response.text

    reply = tenant.get("/api/history", name="tally", offset=4, limit=1)
    [version] = reply["versions"]
    assert reply["total"] == 6
    assert reply["complete"] is True
    assert reply["symbol"] == "count"
    assert version["message"] == "Double it"
    assert version["diff"].startswith("@@ -7,4 +5,4 @@\n def tally(rows):\n")
    assert version["diff"].endswith("-    return total * 1\n+    return total * 2\n")


def test_a_newcomer_at_a_vacated_address_is_another_symbol(tenant, repo):
    added = repo.commit({"a.py": function("tally")})
    repo.switch("side", "HEAD")
    side = repo.commit({"a.py": function("tally", 7)})
    repo.switch("main")
    renamed = repo.commit({"a.py": function("count")})
    reused = repo.commit({"a.py": f"{function('count')}\n\n{UNRELATED}"})
    merge = repo.merge("side", files={"a.py": f"{function('count', 7)}\n\n{UNRELATED}"})
    edited = repo.commit({"a.py": f"{function('count', 7)}\n\n{UNRELATED.replace('NotImplemented', 'Key')}"})
    tenant.index(repo)

    assert [commit for commit, _ in story(tenant, name="tally") if commit != merge] == [edited, reused]
    assert "It became count" in tenant.get("/api/history", name="tally")["warnings"][0]
    assert [commit for commit, _ in story(tenant, name="count")] == [merge, renamed, side, added]
    assert story(tenant, name="tally", at=side) == [(side, "updated"), (added, "added")]
    assert tenant.get("/api/body", name="count", at=side)["code"] == function("tally", 7)


def test_a_symbol_renamed_over_a_deleted_one_does_not_inherit_its_past(tenant, repo):
    added = repo.commit({"a.py": f"{UNRELATED}\n\n{function('draft')}"})
    repo.commit({"a.py": function("draft")})
    renamed = repo.commit({"a.py": function("tally")})
    tenant.index(repo)
    assert story(tenant, name="tally") == [(renamed, "renamed"), (added, "added")]


def test_renumbering_is_no_version(tenant, repo):
    old, new = "int pick(int a) { return a + 1; }\n", "int pick(char *text) { return 0; }\n"
    added = repo.commit({"a.cpp": old})
    shifted = repo.commit({"a.cpp": new + old})
    edited = repo.commit({"a.cpp": new + old.replace("1", "2")})
    tenant.index(repo)
    assert story(tenant, name="a.cpp:2") == [(edited, "updated"), (added, "added")]
    assert story(tenant, name="a.cpp:1") == [(shifted, "added")]
    assert tenant.get("/api/body", def_key=key(tenant, "a.cpp:2", edited), at=added)["code"] == old


def test_a_new_condition_is_a_version_whose_diff_says_so(tenant, repo):
    repo.commit({"a.c": "int guard(void) { return 1; }\n"})
    repo.commit({"a.c": "#if STRICT\nint guard(void) { return 1; }\n#endif\n"})
    tenant.index(repo)
    assert tenant.get("/api/history", name="guard")["versions"][0]["diff"] == "@@ condition @@\n-(none)\n+STRICT\n"


def test_branches(tenant, repo):
    added = repo.commit({"a.py": function("tally")})
    repo.switch("merged", added)
    merged = repo.commit({"a.py": function("tally", 2)}, author="Branch Author")
    repo.switch("open", added)
    unmerged = repo.commit({"a.py": function("tally", 3), "b.py": "def elsewhere():\n    pass\n"})
    repo.switch("main")
    repo.merge("merged")
    tenant.index(repo)

    versions = tenant.get("/api/history", name="tally")["versions"]
    assert [(v["commit"], v["author"]) for v in versions] == [(merged, "Branch Author"), (added, "Test Author")]
    assert [commit for commit, _ in story(tenant, name="tally", all_branches=True)] == [unmerged, merged, added]
    assert story(tenant, def_key=key(tenant, "elsewhere", "open")) == [(unmerged, "added")]
    assert story(tenant, name="elsewhere", at="main") == []
    assert unmerged[:12] in tenant.cli("history", "elsewhere", cwd=repo.path).stdout


@pytest.mark.parametrize("how", ["since", "max_commits", "shallow"])
def test_a_cut_history_says_so_and_shows_no_edit_as_a_creation(tenant, repo, tmp_path, how):
    repo.commit({"a.py": OTHER + function("tally"), "b.txt": "a line from long ago\n"})
    base = repo.commit({"c.txt": "1\n"})
    edited = repo.commit({"a.py": OTHER + function("tally", 2), "b.txt": None})
    if how == "shallow":
        tenant.index(repo.clone(tmp_path / "shallow", "--depth=2"))
    else:
        tenant.index(repo, **{how: base if how == "since" else 2})

    reply = tenant.get("/api/history", name="tally")
    assert [(version["commit"], version["change"]) for version in reply["versions"]] == [(edited, "updated")]
    assert "-    return total * 1\n" in reply["versions"][0]["diff"]
    for answer in (reply, tenant.get("/api/history", name="other"), tenant.get("/api/timeline")):
        assert not answer.get("complete")
        assert f"is cut at {base[:12]}" in answer["warnings"][0]
    assert tenant.get("/api/body", def_key=reply["def_key"], at=base)["code"] == function("tally")
    assert [row["commit"] for row in tenant.get("/api/grep", pattern="long ago", include_hist=True)["rows"]] == [base]


def test_new_commits_show_at_once(tenant, repo):
    repo.commit({"a.py": function("tally")})
    tenant.index(repo)
    assert len(story(tenant, name="tally")) == 1
    repo.switch("side", "HEAD")
    repo.commit({"a.py": function("tally", 2)})
    repo.switch("main")
    tenant.index(repo)
    assert len(story(tenant, name="tally", all_branches=True)) == 2
