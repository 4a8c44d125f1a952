"""The team's notes."""
