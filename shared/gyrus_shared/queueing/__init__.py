"""Calls between services: Celery over Redis, from the caller's side and from the worker's."""
