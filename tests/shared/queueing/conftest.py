from tests.shared.providers.environment import configure

__all__ = ["configure"]
