"""Work that nobody waits for: the stages of indexing, and polling."""
