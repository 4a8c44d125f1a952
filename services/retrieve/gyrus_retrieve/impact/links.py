"""One step of the walk: the symbols that use a symbol, or may make it run."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from gyrus_retrieve.graph import Edge, Graph, Site, Source
from gyrus_retrieve.graph.implicit import is_handed_on
from gyrus_retrieve.impact.testing import is_test_file
from gyrus_retrieve.index.scanning import files_holding
from gyrus_shared.source.facts import Key
from gyrus_shared.source.roles import Role

# Work is counted in files looked into, so that each page of a reply is cut at the same place.
MAX_VISITS = 4_000
RETURNS_PER_VISIT = 4  # most of a visit's work is to read the file, which is done once
SCAN_VISITS = 25  # what a search of all the text counts for
MAX_SECONDS = 15  # of processor time, should those files be huge

_RUNNABLE = frozenset({"function", "method", "prototype"})
_VARIABLES = frozenset({"variable", "constant"})


Elsewhere = Callable[[Site], Iterable[Edge]]  # a definition's users in other repositories


class ImpactLink(NamedTuple):
    site: Site  # the user
    line: int
    kind: Literal["call", "reference"]
    how: str
    is_resolved: bool


class WorkBudget:
    def __init__(self, visits: int = MAX_VISITS) -> None:
        self._visits, self._spent = visits, 0
        self._deadline = time.thread_time() + MAX_SECONDS

    def allows(self, visits: int) -> bool:
        """Takes them, if so many are left. The first step is always taken, so that a symbol's callers are listed."""
        if self._spent and (self._spent + visits > self._visits or time.thread_time() > self._deadline):
            return False
        self.spend(visits)
        return True

    def spend(self, visits: int) -> None:
        self._spent += visits


class ImpactLinks:
    def __init__(self, graph: Graph, budget: WorkBudget, elsewhere: Elsewhere = lambda _: ()) -> None:
        self._graph, self._budget, self._elsewhere = graph, budget, elsewhere
        self._users: dict[Site, list[Edge]] = {}
        self._visited: set[str] = set()

    def into(self, site: Site) -> list[ImpactLink] | None:
        """None if that would take more work than is left."""
        if not site.symbol:
            return self._into_file(site.path)
        if self._graph.implicit.is_fixture(site):
            return self._into_fixture(site)
        if (edges := self._edges_into(site)) is None:
            return None
        links = [_link_of(edge, site) for edge in edges if not (_is_import(edge) or _is_far_fetched(edge, site))]
        is_called = any(link.is_resolved and not link.site.source.is_test for link in links)
        implicit = self._graph.implicit
        for holder in (*implicit.classes_run_through(site, is_called=is_called), *implicit.classes_made_by(site)):
            if (makers := self._makers(holder)) is None:
                return None
            links += makers
        for holder in () if is_called else implicit.classes_offering(site):
            if (makers := self._makers(holder)) is None:
                return None
            links += filter(self._is_shared_instance, makers)
        return links

    def _edges_into(self, site: Site) -> list[Edge] | None:
        if site not in self._users:
            graph = self._graph
            names = {site.name}
            if site.name in site.source.dialect.constructors:
                names = {site.owner.rpartition(".")[2]}
            paths = {path for name in names for path in graph.sources.paths_with(Key.USES, name)}
            returns = len(paths & self._visited)
            if not self._budget.allows(1 + len(paths) - returns + returns // RETURNS_PER_VISIT):
                return None
            self._visited |= paths
            self._users[site] = [*graph.users(site), *self._elsewhere(site)]
        return self._users[site]

    def _makers(self, holder: Site) -> list[ImpactLink] | None:
        """Whoever makes an instance of the class, or hands the class on, may have its methods called."""
        links = []
        for made in (holder, *self._graph.implementations(holder)):
            if (edges := self._edges_into(made)) is None:
                return None
            making = (edge for edge in edges if edge.kind == "call" or self._hands_on(edge, made))
            links += [ImpactLink(edge.site, edge.line, edge.kind, "implicit", False) for edge in making]
        return links

    def _is_shared_instance(self, making: ImpactLink) -> bool:
        """An object that the source keeps in a global is there to be used. If not by the source, then by a library."""
        corpus, site = self._graph.corpus, making.site
        file = corpus.file(site.path)
        is_source = file is not None and corpus.role(file) == Role.SOURCE
        return is_source and making.kind == "call" and site.kind in _VARIABLES

    def _hands_on(self, edge: Edge, made: Site) -> bool:
        """A function that imports a class does so to use it, and may give it to a variable under another name."""
        if _is_import(edge):
            return edge.site.kind in _RUNNABLE
        return is_handed_on(edge.site.source, edge.line, made.name)

    def _into_fixture(self, fixture: Site) -> list[ImpactLink] | None:
        graph = self._graph
        if not self._budget.allows(SCAN_VISITS):
            return None
        if graph.implicit.is_automatic(fixture):
            paths = graph.corpus.paths if fixture.path.endswith("conftest.py") else [fixture.path]
        else:
            paths = [graph.corpus.paths[file] for file in files_holding(graph.corpus, [fixture.name])]
        folder = fixture.path.rpartition("/")[0] if fixture.source.is_test else ""
        paths = [path for path in paths if path.endswith(".py") and (not folder or path.startswith(f"{folder}/"))]
        if not self._budget.allows(len(paths)):
            return None
        return [link for source in filter(None, map(graph.sources.get, paths)) for link in self._asks(fixture, source)]

    def _asks(self, fixture: Site, source: Source) -> Iterator[ImpactLink]:
        if not self._graph.implicit.is_automatic(fixture):
            for line in self._graph.implicit.requests(fixture, source):
                yield ImpactLink(source.site_on(line), line, "call", "fixture", True)
        elif is_test_file(source) and source.pieces:
            yield ImpactLink(Site(source, 0), 1, "call", "fixture", True)

    def _into_file(self, path: str) -> list[ImpactLink] | None:
        """For the text outside a file's symbols, which bears on any code that imports the file or names it."""
        if not self._budget.allows(SCAN_VISITS):
            return None
        mentions = (each for each in self._graph.mentioners(path) if each.site.source.family)
        return [ImpactLink(each.site, each.line, "reference", "module", False) for each in mentions]


def _link_of(edge: Edge, target: Site) -> ImpactLink:
    """To hand a function on is not yet to run it."""
    if edge.kind == "reference" and edge.is_resolved and target.kind in _RUNNABLE:
        return ImpactLink(edge.site, edge.line, edge.kind, "callback", False)
    return ImpactLink(edge.site, edge.line, edge.kind, edge.how, edge.is_resolved)


def _is_import(edge: Edge) -> bool:
    """The uses of what is imported have edges of their own."""
    return edge.kind == "reference" and any(line == edge.line for line, _ in edge.site.source.facts.imports)


def _is_far_fetched(edge: Edge, target: Site) -> bool:
    """A guess that `value.name` means a function of a module, where nothing shows that the value is that module."""
    return edge.how == "member" and not target.owner and target.source.family == "python"
