"""Judged retrieval: the judge reads a wide shortlist of the local ranking, then follows links from what it accepts."""
