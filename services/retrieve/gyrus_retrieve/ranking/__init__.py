"""Scores every passage of a commit against a question."""
