"""Tenants, their members and their keys."""
