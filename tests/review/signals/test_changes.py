"""Whatever git says a commit changes is in one of its changes."""

import random

import pytest

from gyrus_shared.source.diffs import hunks_of
from tests.review.signals.assessing import Indexed, Special, import_branches
from tests.review.signals.cases import NOISE

pytestmark = pytest.mark.usefixtures("connected")

ONE, TWO = "def one():\n    return 1\n\n\n", "def two():\n    return 2\n\n\n"


def test_every_kind_of_change_is_there(tenant, repo):
    before = {"a.py": ONE + TWO, "b.py": ONE + TWO, "old.md": "Notes\n", "gone.py": "x = 1\n", "run.sh": "true\n"}
    after = {
        "a.py": "import os\n" + ONE.replace("1", "3") + TWO,
        "b.py": TWO + ONE,
        "old.md": None,
        "new.md": "Notes\n",
        "gone.py": None,
        "run.sh": Special("100755", "true\n"),
        "a.bin": NOISE,
        "link": Special("120000", "a.py"),
        "library": Special("160000", "1" * 40),
        "empty": "",
    }
    [tip] = import_branches(repo, [[(before, "Start"), (after, "Change")]])
    indexed = Indexed(tenant, repo)
    [commit] = indexed.changes(tip)
    found = {(change.path, change.symbol): change for change in commit.changes}
    assert {place: change.kind for place, change in found.items()} == {
        ("a.py", ""): "updated",
        ("a.py", "one"): "updated",
        ("b.py", ""): "reordered",
        ("new.md", ""): "renamed",
        ("gone.py", "x"): "deleted",
        ("run.sh", ""): "mode",
        **{(path, ""): "added" for path in ("a.bin", "link", "library", "empty")},
    }
    assert found["a.py", "one"].diff == "@@ -1,2 +2,2 @@\n def one():\n-    return 1\n+    return 3\n"
    assert "6,000 bytes (binary, 8.0 bits" in found["a.bin", ""].diff
    assert "100644 to 100755" in found["run.sh", ""].diff
    assert len({change.key for change in commit.changes}) == len(commit.changes)
    assert indexed.changes(tip) == [commit]


def test_every_line_that_comes_or_goes_is_in_a_diff(tenant, repo):
    rng, files, history = random.Random(0), {name: [] for name in ("a.py", "b.py", "c.txt")}, []
    for step in range(40):
        for blocks in rng.sample(list(files.values()), 2):
            shapes = (
                f"def f{step % 7}():\n    return {step}\n",
                f"call({step})\n",
                f"class C{step}:\n    n = {step}\n",
            )
            at = rng.randint(0, len(blocks))
            blocks[at : at + rng.randint(0, 1)] = [rng.choice(shapes)]
        history.append({name: "".join(blocks) for name, blocks in files.items()})
    [tip] = import_branches(repo, [[(state, "Change") for state in history]])
    commits = Indexed(tenant, repo).changes(*repo.git("rev-list", "--reverse", tip).split())
    for old, new, commit in zip(history, history[1:], commits[1:], strict=False):
        before, after = (set("".join(state.values()).splitlines()) for state in (old, new))
        added = [(change.path, line) for change in commit.changes for line in change.added]
        assert {line.text for _, line in added} >= after - before
        assert {line.text for change in commit.changes for line in change.removed} >= before - after
        assert all(new[path].split("\n")[line.new - 1] == line.text for path, line in added)


def test_a_diff_turns_the_old_text_into_the_new():
    rng = random.Random(0)
    for _ in range(500):
        old, new = ([str(rng.randint(0, 25)) for _ in range(rng.randint(0, 30))] for _ in "ab")
        lines = [line for hunk in hunks_of(list(enumerate(old, 1)), list(enumerate(new, 1))) for line in hunk]
        removed = {line.old for line in lines if line.sign == "-"}
        result = [text for number, text in enumerate(old, 1) if number not in removed]
        for line in (line for line in lines if line.sign == "+"):
            result.insert(line.new - 1, line.text)
        assert result == new
