"""What callers do with reports: estimate, start, read and control them."""
