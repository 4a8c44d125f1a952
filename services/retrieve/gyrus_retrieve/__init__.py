"""Answers questions and look-ups from the index, at any commit."""
