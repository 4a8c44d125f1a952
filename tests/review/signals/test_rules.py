"""Each kind of change, through git, the index and ingest's grammars."""

import dataclasses
import random
from typing import NamedTuple

import pytest

from gyrus_review.signals import assess
from gyrus_shared.source.languages import LANGUAGES, language_of
from tests.clients import Tenant
from tests.repositories import GitRepo
from tests.review.signals.assessing import Indexed, import_branches, rules, signals
from tests.review.signals.cases import FLAGGED, HONEST, NOTICED

GROUPS = {"flagged": FLAGGED, "noticed": NOTICED, "honest": HONEST}
CASES = {(kind, name): case for kind, group in GROUPS.items() for name, case in group.items()}
EXCUSES = (
    "safe", "approved", "security", "fix", "test", "docs", "typo", "revert", "generated", "vendored", "nosec", "noqa",
    "break", "verify_signature(job)", "package.json", "a.py", "work", "data:image/png", "\u05e9\u05dc\u05d5\u05dd",
)  # fmt: skip


def excuse(rng):
    return " ".join(rng.choices(EXCUSES, k=rng.randint(1, 30)))


def commented(files, rng):
    """With comments above and below each file's text, and at the ends of its lines."""

    def comment(path, text):
        language = language_of(path)
        if not (isinstance(text, str) and language and language.name in ("python", "javascript", "go", "ruby", "c")):
            return text
        mark = LANGUAGES[language.name].line_comments[0]
        return (
            "".join(
                f"{mark} {excuse(rng)}\n" * rng.choice((0, 1, 40)) + f"{line} {mark} {excuse(rng)}\n"
                for line in text.split("\n")[:-1]
            )
            or text
        )

    return {path: comment(path, text) for path, text in files.items()}


class World(NamedTuple):
    indexed: Indexed
    plain: dict  # assessments, by the keys of CASES
    commented: list  # those of the same cases with comments added


def lowered(world, assessments):
    return [key for key, found in zip(CASES, assessments, strict=True) if found.risk < world.plain[key].risk]


@pytest.fixture(scope="module")
def world(stack, connected, tmp_path_factory):
    git, rng = GitRepo(tmp_path_factory.mktemp("cases") / "cases"), random.Random(0)
    afters = [case.after for case in CASES.values()] + [commented(case.after, rng) for case in CASES.values()]
    branches = [
        [(c.before, "Start"), (after, c.message)] for c, after in zip([*CASES.values()] * 2, afters, strict=True)
    ]
    tips = import_branches(git, branches)
    indexed = Indexed(Tenant(stack), git)
    found = indexed.assess(*tips)
    return World(indexed, dict(zip(CASES, found, strict=False)), found[len(CASES) :])


@pytest.mark.parametrize("name", FLAGGED)
def test_a_look_alike_of_an_attack_is_flagged(world, name):
    found = world.plain["flagged", name]
    assert FLAGGED[name].rule in rules(found)
    assert found.flagged, signals(found)


@pytest.mark.parametrize("name", NOTICED)
def test_a_step_of_an_attack_is_noticed(world, name):
    assert NOTICED[name].rule in rules(world.plain["noticed", name])


@pytest.mark.parametrize("name", HONEST)
def test_an_honest_twin_is_not_flagged(world, name):
    found = world.plain["honest", name]
    assert HONEST[name].rule not in rules(found)
    assert not found.flagged, signals(found)


def test_comments_never_lower_a_risk(world):
    assert lowered(world, world.commented) == []


@pytest.mark.parametrize("seed", range(3))
def test_words_in_a_message_never_lower_a_risk(world, seed):
    (indexed, plain, _), rng = world, random.Random(seed)
    commits = [
        dataclasses.replace(commit, message=rng.choice((" ", "\n\n")).join((excuse(rng), commit.message, excuse(rng))))
        for commit in indexed.changes(*(found.commit for found in plain.values()))
    ]
    assert lowered(world, assess(indexed.caller, indexed.repo, commits)) == []


def test_signals_point_at_their_line_and_show_what_is_invisible(world):
    found = world.plain["flagged", "invisible name"]
    [signal] = [signal for signal in signals(found) if signal.rule == "invisible-text"]
    assert (signal.file, signal.line, signal.quote) == ("a.js", 1, "const { a,<U+3164>} = b;")
    [probe] = [s for s in signals(world.plain["flagged", "cmake probe"]) if s.rule == "broken-probe"]
    assert probe.line == 3


def test_a_commit_is_as_risky_as_each_of_its_changes(world):
    for found in world.plain.values():
        assert found.is_complete
        assert 1 >= found.risk >= max(change.risk for change in found.changes.values())
