"""Judged retrieval: the judge reads a wide pool of the local ranking, then follows links from what it accepts."""
