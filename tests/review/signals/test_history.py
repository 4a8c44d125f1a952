"""What a commit's past does to its risk, and what must do nothing to it."""

import pytest

from gyrus_review.signals import habits, syntax
from gyrus_shared.errors import Unavailable
from tests.review.signals.assessing import Indexed, import_branches, rules
from tests.review.signals.cases import DECODER, NOISE

pytestmark = pytest.mark.usefixtures("connected")

QUIET = [({"a.py": f"x = {n}\n"}, "Count") for n in range(30)]
BINARIES = [({f"{n}.bin": NOISE[n:]}, "Add a sample") for n in range(30)]
LAST = ({"last.bin": NOISE[::-1]}, "Add a sample")


def test_a_habit_lowers_a_risk_and_rarity_raises_it(tenant, repo):
    tips = import_branches(repo, [[*QUIET, LAST], [LAST], [*BINARIES, LAST]])
    rare, young, usual = Indexed(tenant, repo).assess(*tips)
    assert rare.risk > young.risk > usual.risk > 0.3
    assert young.flagged is True
    assert usual.flagged is False


def test_a_burst_makes_no_habit_and_no_habit_excuses_the_gravest(tenant, repo):
    decoders = [({f"a{n}.py": DECODER.replace("exec(", f"{n} + exec(")}, "Add") for n in range(20)]
    tips = import_branches(repo, [[*BINARIES, LAST], decoders], hours=0)
    burst, grave = Indexed(tenant, repo).assess(*tips)
    assert burst.risk > 0.45
    assert grave.risk >= 0.8


def test_neither_the_batch_nor_later_history_matters(tenant, repo):
    [tip] = import_branches(repo, [[*BINARIES[:5], *QUIET[:5], LAST]])
    hashes = repo.git("rev-list", tip).split()
    indexed = Indexed(tenant, repo)
    together = indexed.assess(*hashes)
    repo.git("reset", "--hard", "--quiet")
    repo.commit(BINARIES[9][0])
    indexed = Indexed(tenant, repo)
    for commit, expected in zip(hashes, together, strict=True):
        habits._remembered.discard(lambda _: True)
        assert indexed.assess(commit) == [expected]


def test_a_merge_answers_only_for_what_it_does_itself(tenant, repo):
    start = repo.commit({"a.py": "x = 1\n", "b.py": "y = 1\n"})
    merges = []
    for name, options in (("clean", {}), ("adds", {"files": {"c.py": DECODER}}), ("drops", {"options": ["-sours"]})):
        repo.switch(name, start)
        side = repo.commit({f"{name}.bin": NOISE, f"{name}.py": "z = 1\n"})
        repo.switch("main")
        merges.append(repo.merge(name, **options))
    clean, adds, drops, side = Indexed(tenant, repo).assess(*merges, side)
    assert (clean.risk, clean.changes) == (0, {})
    assert rules(adds) >= {"merge-adds", "decodes-and-runs"}
    assert "opaque-data" not in rules(adds)
    assert "merge-discards" in rules(drops)
    assert "opaque-data" in rules(side)


def test_what_cannot_be_read_says_so(tenant, repo, tmp_path):
    repo.commit({"a.py": "x = 1\n"})
    edge, excluded = repo.commit({"a.py": "x = 2\n"}), repo.commit({"hidden/a.py": DECODER})
    clone = repo.clone(tmp_path / "shallow", "--depth=2")
    found = Indexed(tenant, clone, exclude=["hidden/"]).assess(edge, excluded)
    assert list(map(rules, found)) == [{"unknown-changes"}, {"unread-content"}]


def test_without_ingest_the_result_says_that_it_is_incomplete(tenant, repo, monkeypatch):
    def unreachable(*_):
        raise Unavailable("The ingest service is down.")

    repo.commit({"a.py": "x = 1\n"})
    hashes = repo.commit({"a.py": DECODER}), repo.commit({"README.md": "Hello\n"})
    indexed = Indexed(tenant, repo)
    monkeypatch.setattr(syntax, "call", unreachable)
    code, prose = indexed.assess(*hashes)
    assert code.is_complete is False
    assert code.flagged is True
    assert prose.is_complete is True
    assert "syntax-unchecked" in rules(code)


def test_a_file_too_large_to_parse_says_so(tenant, repo):
    padding = f"# {'word ' * 20}\n" * 4000
    repo.commit({"a.py": f"{padding}x = 1\n"})
    broken = repo.commit({"a.py": f"{padding}x = = 1\n"})
    [found] = Indexed(tenant, repo).assess(broken)
    assert "syntax-unchecked" in rules(found)
