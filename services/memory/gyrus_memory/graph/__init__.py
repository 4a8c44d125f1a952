"""The entity graph: the things that notes name, and the relations that they state between them."""

from gyrus_memory.graph.linking import find_relations

__all__ = ["find_relations"]
