"""Organisations on a forge: listing their repositories, and keeping ours in line with the list."""
