"""Cycles that hold much memory are collected, though they are few objects."""

import gc
import weakref

import pytest

from gyrus_retrieve import heap
from gyrus_retrieve.heap import GarbageCollector

MB = 2**20


class Graph:
    """A cycle, which counts as 200 MB for as long as it exists."""

    def __init__(self, existing):
        self.itself = self
        existing.add(self)


@pytest.fixture
def graphs(monkeypatch):
    existing = weakref.WeakSet()
    monkeypatch.setattr(heap, "private_bytes", lambda: (100 + 200 * len(existing)) * MB)
    gc.disable()
    yield existing
    gc.enable()


def test_growth_brings_a_collection_even_while_calls_run(graphs):
    collector = GarbageCollector(is_idle=lambda: False)
    Graph(graphs)
    collector.collect_if_grown()
    assert not graphs


def test_what_a_running_call_held_is_collected_once_the_process_is_idle_and_not_before(graphs):
    is_idle = False
    collector, graph = GarbageCollector(lambda: is_idle), Graph(graphs)
    collector.collect_if_grown()
    del graph
    collector.collect_if_grown()
    assert len(graphs) == 1
    is_idle = True
    collector.collect_if_grown()
    assert not graphs
