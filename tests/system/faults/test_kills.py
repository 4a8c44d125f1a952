"""Each program is killed while Gyrus indexes, reviews, consolidates, answers and stores. `-s` prints the recovery."""

import time

import pytest

from tests.harness import eventually
from tests.system.faults.callers import Callers, Scribe
from tests.system.faults.models import MERGED, MOST_PER_CALL
from tests.system.faults.victims import dead, exits, has_logged, is_whole
from tests.system.faults.work import LATE_SCOPE, Work

pytestmark = pytest.mark.full

RECOVERY_SECONDS = 60
WORKERS = ("ingest", "retrieve", "judge", "writer", "review", "memory")
PROGRAMS = ("postgres", "redis", "gateway", *WORKERS, "beat")
# A lone victim stays down until every caller has heard. Several restart at once, before anyone presumes them dead.
CASES = {name: (name,) for name in PROGRAMS} | {"workers": WORKERS, "everything": PROGRAMS}


def seconds_to_finish(work, restarted_at):
    """By kind of work."""
    seconds = dict.fromkeys(("indexing", "reports", "consolidation"), 0)

    def has_finished():
        seconds.update(dict.fromkeys(left := work.unfinished(), elapsed := time.monotonic() - restarted_at))
        assert not left or elapsed < RECOVERY_SECONDS, f"{left} did not finish"
        return not left

    eventually(has_finished)
    return seconds


def is_clear(heard, victims):
    if heard.kind == "disconnected":
        return "gateway" in victims
    return heard.kind == "answered" or (heard.kind == "unavailable" and any(v in heard.detail.lower() for v in victims))


def test_the_undisturbed_run_does_all_that_the_others_are_compared_on(undisturbed):
    outcome = undisturbed.outcome()
    assert [name for name, stored in outcome.items() if not stored] == []
    assert {(state, error) for *_, state, error in outcome["jobs"]} == {("done", None)}
    reports = [report for name, report in outcome.items() if name.startswith("report")]
    commits = [commit for report in reports for commit in report["commits"]]
    assert {report["status"] for report in reports} == {"done"}
    assert {change["judged_by"] for commit in commits for change in commit["changes"]} == {"judge", "writer"}
    assert all(any(commit[part] for commit in commits) for part in ("signals", "summary"))
    assert MERGED in {text for _, text, source, *_ in outcome["notes"] if source == "merge"}
    assert all(writer for *_, writer in outcome["summaries"])


@pytest.mark.parametrize("case", [pytest.param(c, marks=() if c == "postgres" else pytest.mark.long) for c in CASES])
def test_work_finishes_by_itself_after_a_kill(stack, sources, undisturbed, hold, case):
    victims, exits_before = CASES[case], exits(stack)
    work, callers, scribe = Work(stack, sources), Callers(stack, sources.shop), Scribe(stack)
    with scribe.writing():
        eventually(lambda: scribe.notes and scribe.deleted and scribe.keys and scribe.revoked)
        work.start(hold, pass_waits_for="judge" if case == "judge" else "writer")
        callers.wait_in_every_service(hold)
        assert hold.not_waiting() == []
        assert callers.answered_early() == []
        assert work.unfinished() == {"indexing", "reports", "consolidation"}

        with dead(stack, victims):
            hold.open_all()  # so that the survivors' work runs into the outage
            callers.call_all()
            heard = callers.heard() if len(victims) == 1 else []
            if case == "redis":  # so that each has to reconnect by trying again
                eventually(lambda: all(has_logged(stack, name, "waiting for Redis") for name in WORKERS))
            if case == "beat":  # or its last cue would serve for the late scope too
                eventually(lambda: not work.is_consolidating())
        restarted_at = time.monotonic()

        eventually(lambda: is_whole(stack), RECOVERY_SECONDS)
        work.fall_due(LATE_SCOPE)
        seconds = seconds_to_finish(work, restarted_at)
        heard += callers.heard()
        callers.call_all()
        assert {each.kind for each in callers.heard()} == {"answered"}
    print(f"\n{case:10}", *(f" {kind} {each:4.1f} s " for kind, each in seconds.items()), end="")

    assert [each for each in heard + scribe.heard if not is_clear(each, victims)] == []
    assert scribe.lost() == []
    assert work.outcome() == undisturbed.outcome()
    spent, usual = work.spent(), undisturbed.spent()
    assert spent.billed < 1.5 * usual.billed
    assert spent.lost_exchanges <= usual.exchanges
    assert spent.charged < 1.5 * usual.charged + spent.lost_exchanges * MOST_PER_CALL
    assert exits(stack) == exits_before | {name: exits_before[name] + 1 for name in victims}
