"""Standby specialists: each holds the notes of one topic, and sleeps until a query is about it."""

from gyrus_memory.specialists.spawning import neurogenesis, place_notes

__all__ = ["neurogenesis", "place_notes"]
