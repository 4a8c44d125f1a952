"""A worker that falls behind adds a process, which answers calls too."""

from gyrus_retrieve import processes
from gyrus_retrieve.processes import ExtraProcesses
from gyrus_shared.queueing import queues
from tests.harness import eventually
from tests.inside import connected_to


def test_a_process_is_added_while_calls_wait_and_ended_once_all_is_quiet(stack, monkeypatch):
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    monkeypatch.setattr(processes, "BUSY_SHARE", -1)
    pool, behind = "with-extras", [True]
    with connected_to(stack):
        extras = ExtraProcesses(pool, lambda: behind[0])
        try:
            for _ in range(3 * processes.BEHIND_LOOKS):
                extras.adjust()
            eventually(lambda: queues.live_workers(queues.queue_name("retrieve", pool)))
            [(name, metrics)] = extras.metrics()
            assert name == "2"
            assert "gyrus_calls" in {family.name for family in metrics}

            behind[0] = False
            monkeypatch.setattr(processes, "QUIET_SECONDS", -1)
            extras.adjust()
            assert not queues.live_workers(queues.queue_name("retrieve", pool))
        finally:
            extras.stop()
