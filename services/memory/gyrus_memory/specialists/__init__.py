"""Standby specialists: each holds the notes of one topic, and sleeps until a query is about it."""

from gyrus_memory.specialists.spawning import place_notes, update_specialists

__all__ = ["place_notes", "update_specialists"]
