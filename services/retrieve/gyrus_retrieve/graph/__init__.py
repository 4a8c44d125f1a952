"""The code graph of a commit, resolved from each file's stored facts when it is asked for.

graph = context.graph
sites = graph.definitions("Router.match")    # or graph.definition(def_key), or graph.sources[path].site_on(line)
graph.users(*sites)                          # Edges into them: calls and references, resolved or only possible
graph.callers(*sites)                        # the resolved calls among those
graph.uses(path, line, end_line)             # Edges out of those lines; `edge.targets` are the definitions
graph.calls(path, line, end_line)            # the calls among those, and where they may be dispatched to
graph.callees(site)                          # the same for a symbol
graph.implementations(site)                  # overrides, implementers, subclasses, functions stored in it
graph.overridden(site)                       # what it overrides or implements
graph.imports(path)                          # each with the files that it names, or an outside package
graph.importer.users(other.publisher, ...)   # Edges into a definition of another repository
graph.implicit                               # fixtures, and methods that the language or a library calls
graph.mentions(path, line, end_line)         # the files that those lines import or name
graph.mentioners(path)                       # the places that import or name a file
"""

from gyrus_retrieve.graph.edges import Edge
from gyrus_retrieve.graph.mentions import ImportedName, Mention
from gyrus_retrieve.graph.queries import Graph
from gyrus_retrieve.graph.sources import Site, Source

__all__ = ["Edge", "Graph", "ImportedName", "Mention", "Site", "Source"]
