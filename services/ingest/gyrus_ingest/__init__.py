"""Turns git histories into pieces, symbol versions and vectors."""
