"""The models that turn passages and questions into vectors: one on this machine, or a provider's."""
