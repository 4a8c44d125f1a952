"""A commit range becomes a report."""
