"""An outage that outlasts a scheduled pass's patience, which no test can wait for."""

from datetime import UTC, datetime
from types import SimpleNamespace

from gyrus_memory.consolidation import schedule
from gyrus_memory.consolidation.sitting import Sitting
from gyrus_shared.messages.calls import Caller


def test_a_pass_waits_for_a_service_that_is_down_and_in_the_end_does_without(monkeypatch):
    clock, finished_at = SimpleNamespace(now=0), []

    def consolidate(tenant_id, scope, *, full, patient):
        sitting = Sitting(Caller(tenant_id=tenant_id), scope, datetime.now(UTC), patient)
        sitting.do_without("The writer service is down.")
        finished_at.append(clock.now)
        return SimpleNamespace(full=full, counts={}, warnings=sitting.warnings)

    monkeypatch.setattr(schedule, "consolidate", consolidate)
    monkeypatch.setattr(schedule, "_lease", lambda *_: None)
    monkeypatch.setattr(schedule, "_waiting_since", {})
    monkeypatch.setattr(schedule, "time", SimpleNamespace(monotonic=lambda: clock.now))
    for clock.now in range(0, 700, 100):
        schedule._run(1, "", full=True)
    assert finished_at == [300]  # and the next pass has its own patience
