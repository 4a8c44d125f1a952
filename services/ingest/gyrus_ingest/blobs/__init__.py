"""Turns git blobs into stored pieces."""
