"""What happened before a commit: ancestry, the lineage of symbols, and the commits that bear on a question."""
