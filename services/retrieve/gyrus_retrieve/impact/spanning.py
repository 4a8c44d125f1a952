"""Takes the walk's steps within each repository of a search, and from one to another."""

from collections.abc import Iterator, Sequence
from functools import partial

from gyrus_retrieve.across.importers import users_elsewhere
from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Edge, Site, Source
from gyrus_retrieve.impact.links import ImpactLink, ImpactLinks, WorkBudget
from gyrus_shared.source.facts import Key

PARTS_PER_VISIT = 20  # to ask a repository whether it uses a name is far less work than to look into a file


class SpanningLinks:
    def __init__(self, parts: Sequence[Context], budget: WorkBudget) -> None:
        self._parts, self._budget = parts, budget
        self._links: dict[Context, ImpactLinks] = {}
        self._homes: dict[Source, Context] = {}

    def place(self, site: Site, part: Context) -> None:
        """Says which repository a symbol to start from is in."""
        self._homes.setdefault(site.source, part)

    def home(self, site: Site) -> Context:
        return self._homes[site.source]

    def into(self, site: Site) -> list[ImpactLink] | None:
        part = self.home(site)
        if part not in self._links:
            self._links[part] = ImpactLinks(part.graph, self._budget, partial(self._elsewhere, part))
        links = self._links[part].into(site)
        for link in links or ():
            self.place(link.site, part)  # unless it has just been found in another
        return links

    def _elsewhere(self, home: Context, site: Site) -> Iterator[Edge]:
        others = (part for part in self._parts if part is not home)
        holders = sum(len(part.graph.sources.paths_with(Key.USES, site.name)) for part in others)
        self._budget.spend(holders + len(self._parts) // PARTS_PER_VISIT)
        for part, edge in users_elsewhere(self._parts, home, site):
            self.place(edge.site, part)
            yield edge
