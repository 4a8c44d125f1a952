"""Finds the notes that bear on a query, in every tier."""

from gyrus_memory.recall.searching import Found, Hit, search

__all__ = ["Found", "Hit", "search"]
