"""Finds the notes that bear on a query, in every tier."""
