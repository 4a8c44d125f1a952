"""The stages of indexing. Each is a function that does a few seconds of a job, and can be cut short anywhere."""
