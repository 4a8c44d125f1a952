"""Reads the search index: a commit is the live files of some mapped segments."""
