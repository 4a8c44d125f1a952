"""The team's notes as the code sees them: what they are about, and whether that has changed."""
