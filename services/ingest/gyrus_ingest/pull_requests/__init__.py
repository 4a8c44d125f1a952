"""Checks on pull requests: `job.py` has the steps, and the review service does the reviewing."""
