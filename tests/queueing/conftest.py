from tests.providers.environment import configure

__all__ = ["configure"]
