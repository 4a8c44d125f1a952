"""The hosted models that Gyrus can use. Only GYRUS_JUDGE, GYRUS_WRITER or GYRUS_EMBEDDER switches one on."""

from gyrus_shared.providers.choice import Provider, provider, providers, required_provider
from gyrus_shared.providers.presets import ROLES, ModelRole

__all__ = ["ROLES", "ModelRole", "Provider", "provider", "providers", "required_provider"]
