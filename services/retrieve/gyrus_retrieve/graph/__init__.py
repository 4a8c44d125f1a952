"""Calls, references and file mentions, derived from a commit's text.

graph = Graph(repo, corpus)
graph.uses(path, line, end_line)       # Edges out of those lines; `edge.targets` are the definitions
graph.users(graph.definition(def_key)) # Edges into a definition; `edge.site` is the piece that uses it
graph.mentions(path, line, end_line)   # the files that those lines import or name
graph.mentioners(path)                 # the places that import or name a file
"""

from gyrus_retrieve.graph.edges import Edge, Graph, Mention
from gyrus_retrieve.graph.sources import Site, Source

__all__ = ["Edge", "Graph", "Mention", "Site", "Source"]
