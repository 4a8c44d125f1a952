"""The judge: typed questions put to a decision model, in batches, within one shared rate limit."""
