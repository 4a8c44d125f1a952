"""The stored index, as every service reads it."""
