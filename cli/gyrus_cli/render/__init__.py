"""Replies as a person reads them."""
