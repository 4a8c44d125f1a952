"""What each commit is recorded as doing to symbols and files."""

import pytest

from tests.ingest.stored import file_changes, files_at, rows, symbol_changes


def function(name, topic=None, limit=10):
    topic = topic or name
    return (
        f'def {name}(items):\n    """Adds up the {topic} of all items."""\n'
        f"    {topic}_values = [item.{topic} for item in items if item.{topic}]\n"
        f"    return min(sum({topic}_values), {limit})\n"
    )


def module(*parts):
    return "\n\n".join(parts)


PRICE, WEIGHT, VOLUME = function("price"), function("weight"), function("volume")


def test_edits_additions_and_deletions(tenant, repo):
    first = repo.commit({"a.py": module(PRICE, WEIGHT)})
    edit = repo.commit({"a.py": module(function("price", limit=20), WEIGHT, VOLUME)})
    delete_only = repo.commit({"a.py": module(function("price", limit=20), VOLUME)})
    revival = repo.commit({"a.py": module(function("price", limit=20), WEIGHT, VOLUME)})
    imports = repo.commit({"a.py": module("import os\n", function("price", limit=20), WEIGHT, VOLUME)})
    empty = repo.commit()
    removal = repo.commit({"a.py": None})
    assert tenant.index(repo)["commits"] == 7

    assert symbol_changes(tenant, first) == ["added a.py:price", "added a.py:weight"]
    assert symbol_changes(tenant, edit) == ["added a.py:volume", "updated a.py:price"]
    assert symbol_changes(tenant, delete_only) == ["deleted a.py:weight"]
    assert symbol_changes(tenant, revival) == ["added a.py:weight"]
    assert len(rows(tenant, "SELECT DISTINCT def_key FROM symbol_changes WHERE symbol = 'weight'")) == 1
    assert symbol_changes(tenant, imports) == ["updated a.py:"]
    assert symbol_changes(tenant, empty) == file_changes(tenant, empty) == []
    assert symbol_changes(tenant, removal) == [f"deleted a.py:{name}" for name in ("", "price", "volume", "weight")]


def test_moved_lines_and_line_endings_are_no_change(tenant, repo):
    repo.commit({"a.py": module("import os\n", PRICE, WEIGHT).rstrip()})
    reordered = repo.commit({"a.py": "import os\n\n\n\n\n" + module(WEIGHT, PRICE)})
    windows = repo.commit({"a.py": module("import os\n", WEIGHT, PRICE).replace("\n", "\r\n").encode("utf-16")})
    tenant.index(repo)

    for commit in (reordered, windows):
        assert symbol_changes(tenant, commit) == []
        assert file_changes(tenant, commit) == ["updated a.py"]
    assert rows(tenant, "SELECT count(*) FROM pieces WHERE symbol = 'price'") == [(1,)]


def test_renames_and_moves_are_followed(tenant, repo):
    repo.commit({"a.py": module(PRICE, WEIGHT), "b.py": VOLUME})
    file_renamed = repo.commit({"a.py": None, "lib/c.py": module(PRICE, function("weight", limit=5))})
    renamed = repo.commit({"lib/c.py": module(function("cost", "price"), function("weight", limit=5))})
    moved = repo.commit({"lib/c.py": function("cost", "price"), "b.py": module(VOLUME, function("weight", limit=6))})
    replaced = repo.commit({"lib/c.py": "def unrelated():\n    raise NotImplementedError('nothing like it')\n"})
    tenant.index(repo)

    assert file_changes(tenant, file_renamed) == ["renamed lib/c.py"]
    assert symbol_changes(tenant, file_renamed) == [
        "moved lib/c.py:price from a.py:price",
        "moved lib/c.py:weight from a.py:weight edited",
    ]
    assert symbol_changes(tenant, renamed) == ["renamed lib/c.py:cost from lib/c.py:price edited"]
    assert symbol_changes(tenant, moved) == ["moved b.py:weight from lib/c.py:weight edited"]
    assert symbol_changes(tenant, replaced) == ["added lib/c.py:unrelated", "deleted lib/c.py:cost"]


def test_a_renamed_class_takes_its_methods_along(tenant, repo):
    source = 'class {}:\n    """Holds what a customer has chosen."""\n\n    def total(self):\n        return {}\n'
    repo.commit({"a.py": source.format("Cart", 1)})
    method_only = repo.commit({"a.py": source.format("Cart", 2)})
    renamed = repo.commit({"a.py": source.format("Basket", 2)})
    tenant.index(repo)

    assert symbol_changes(tenant, method_only) == ["updated a.py:Cart.total"]
    assert symbol_changes(tenant, renamed) == [
        "renamed a.py:Basket from a.py:Cart edited",
        "renamed a.py:Basket.total from a.py:Cart.total",
    ]


def test_a_class_that_is_little_more_than_a_name_follows_its_members(tenant, repo):
    source = "class {} {{\n    int add(int one, int other) {{\n        return one + other;\n    }}\n}}\n"
    repo.commit({"Calc.java": source.format("Calc")})
    renamed = repo.commit({"Calc.java": None, "Sum.java": source.format("Sum")})
    tenant.index(repo)

    assert symbol_changes(tenant, renamed) == [
        "renamed Sum.java:Sum from Calc.java:Calc edited",
        "renamed Sum.java:Sum.add from Calc.java:Calc.add",
    ]


def test_conditions_tell_variants_apart(tenant, repo):
    def variant(condition, value):
        return f"#if {condition}\nint page_size(void)\n{{\n\treturn {value};\n}}\n#endif\n"

    repo.commit({"a.c": variant("LINUX", 1)})
    inserted = repo.commit({"a.c": variant("WINDOWS", 2) + variant("LINUX", 1)})
    disabled = repo.commit({"a.c": variant("0", 2) + variant("LINUX", 1)})
    tenant.index(repo)

    assert symbol_changes(tenant, inserted) == [
        "added a.c:page_size",
        "renumbered a.c:page_size from a.c:page_size",
        "updated a.c:",
    ]
    assert symbol_changes(tenant, disabled) == ["updated a.c:", "updated a.c:page_size"]


def fork(repo, theirs, ours):
    repo.commit({"a.py": module(PRICE, WEIGHT, VOLUME), "notes.txt": "one\n"})
    repo.switch("side", "main")
    side = repo.commit(theirs, "On the side", author="Side Author")
    repo.switch("main")
    repo.commit(ours)
    return side


THEIRS = {"a.py": module(function("price", limit=1), WEIGHT, VOLUME), "new.py": "LIMIT = 1\n"}
OURS = {"a.py": module(PRICE, WEIGHT, function("volume", limit=2))}


def test_a_clean_merge_adds_nothing_and_the_branch_keeps_its_author(tenant, repo):
    side = fork(repo, THEIRS, OURS)
    merge = repo.merge("side")
    repo.git("branch", "--delete", "side")
    tenant.index(repo)

    assert symbol_changes(tenant, side) == ["added new.py:LIMIT", "updated a.py:price"]
    assert rows(tenant, "SELECT author, message, mainline FROM commits WHERE hash = :side", side=side) == [
        ("Side Author", "On the side", False)
    ]
    assert symbol_changes(tenant, merge) == file_changes(tenant, merge) == []
    assert file_changes(tenant, merge, own=False) == ["updated a.py", "added new.py"]


def test_what_a_merge_slips_in_is_its_own(tenant, repo):
    fork(repo, THEIRS, OURS)
    merged = module(function("price", limit=1), function("weight", limit=666), function("volume", limit=2))
    merge = repo.merge("side", files={"a.py": merged, "extra.py": "HIDDEN = True\n"})
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == ["added extra.py:HIDDEN", "updated a.py:weight"]
    assert file_changes(tenant, merge) == ["updated a.py", "added extra.py"]


def test_what_a_merge_throws_away_is_its_own(tenant, repo):
    fork(repo, THEIRS, OURS)
    merge = repo.merge("side", options=["--strategy=ours"])
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == ["deleted new.py:LIMIT", "updated a.py:price"]
    assert file_changes(tenant, merge) == ["discarded a.py", "discarded new.py"]


def test_a_settled_conflict_is_an_update(tenant, repo):
    ours = {"a.py": module(function("price", limit=2), WEIGHT, VOLUME)}
    fork(repo, THEIRS, ours)
    merge = repo.merge("side", files=ours)
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == ["updated a.py:price"]


def test_a_merge_carries_an_edit_across_the_other_parents_rename(tenant, repo):
    fork(repo, THEIRS, {"a.py": None, "b.py": module(PRICE, WEIGHT, VOLUME)})
    merge = repo.merge("side")
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == ["renumbered b.py:price from a.py:price"]
    assert file_changes(tenant, merge) == []
    assert "sum(price_values), 1)" in files_at(tenant, merge)["b.py"]


def test_the_same_when_the_branch_renames(tenant, repo):
    fork(repo, {"a.py": None, "b.py": module(PRICE, WEIGHT, VOLUME)}, OURS)
    merge = repo.merge("side")
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == ["renumbered b.py:volume from a.py:volume"]
    assert file_changes(tenant, merge) == []
    assert sorted(files_at(tenant, merge)) == ["b.py", "notes.txt"]


def test_two_edits_to_one_function_that_git_merges_are_not_the_merges_own(tenant, repo):
    fork(repo, THEIRS, {"a.py": module(PRICE.replace("Adds up", "Sums"), WEIGHT, VOLUME)})
    merge = repo.merge("side")
    tenant.index(repo)

    assert symbol_changes(tenant, merge) == file_changes(tenant, merge) == []


@pytest.mark.parametrize(
    ("base", "theirs", "ours"),
    [(b"\0a", b"\0b", b"\0c"), (b"a\nb\n", b"a\n", b"b\n"), (b"\xe9 a\n", b"\xe9 b\n", b"\xe9 c\n")],
)
def test_a_conflict_in_a_binary_an_emptied_or_a_legacy_file(tenant, repo, base, theirs, ours):
    repo.commit({"file": base})
    fork(repo, {"file": theirs}, {"file": ours})
    merge = repo.merge("side", files={"file": b""})
    tenant.index(repo)

    assert file_changes(tenant, merge) + file_changes(tenant, merge, own=False) == ["updated file"]


def test_an_octopus_merge(tenant, repo):
    root = repo.commit({"a.py": PRICE})
    for name in ("one", "two", "three"):
        repo.switch(name, root)
        repo.commit({f"{name}.py": function(name)})
    repo.switch("main")
    merge = repo.merge("one", "two", "three", files={"own.py": "OWN = 1\n"})
    tenant.index(repo)

    assert rows(tenant, "SELECT cardinality(parents) FROM commits WHERE hash = :merge", merge=merge) == [(4,)]
    assert symbol_changes(tenant, merge) == ["added own.py:OWN"]
    assert file_changes(tenant, merge, own=False) == ["added one.py", "added three.py", "added two.py"]


def test_modes_and_skipped_files_are_recorded(tenant, repo):
    repo.commit({"run.sh": "echo hello\n", "image.bin": b"\0\1", "build/out.py": PRICE})
    (repo.path / "run.sh").chmod(0o755)
    commit = repo.commit({"image.bin": b"\0\2", "build/out.py": WEIGHT})
    tenant.index(repo, exclude=["build/"])

    assert symbol_changes(tenant, commit) == []
    query = """SELECT path, old_mode, mode, reason FROM file_changes JOIN blobs ON key = blob
        WHERE commit = :commit ORDER BY path"""
    assert rows(tenant, query, commit=commit) == [
        ("build/out.py", 0o100644, 0o100644, "excluded"),
        ("image.bin", 0o100644, 0o100644, "binary"),
        ("run.sh", 0o100644, 0o100755, None),
    ]
