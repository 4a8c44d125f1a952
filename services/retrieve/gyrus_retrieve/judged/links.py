"""The ways on from a passage: the names and files that it uses, its callers, and the files that name its file."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from gyrus_retrieve.graph import Edge, Graph, Site
from gyrus_retrieve.judged.wording import LONGEST_NAME
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.links import MAX_NAMESAKES
from gyrus_shared.index.passages import Passage
from gyrus_shared.search.terms import hashed

MAX_NAMES = 60
MAX_USERS = 60  # of a name that everything uses, the users say nothing, and finding them means reading every file
MAX_PASSAGES = 16  # reached by one way


class LinkOption(NamedTuple):
    option: str  # as the judge is offered it
    walk: Callable[[], Iterator[Candidate]]  # each with the link as its `how`; put off, since most are never taken


class JudgedLinks:
    def __init__(self, graph: Graph) -> None:
        self._corpus, self._graph = graph.corpus, graph

    def ways_from(self, passage: Passage) -> list[LinkOption]:
        lines, source = (passage.path, passage.line, passage.end_line), self._graph.sources[passage.path]
        ways: dict[str, Callable[[], Iterator[Candidate]]] = {}
        edges = [*self._graph.calls(*lines), *self._graph.uses(*lines)]
        for edge in sorted(edges, key=lambda edge: (edge.kind != "call", not edge.is_resolved)):
            if len(edge.targets) <= MAX_NAMESAKES and len(ways) < MAX_NAMES:
                what = "the implementations" if edge.how == "dispatch" else "the definition"
                ways.setdefault(f"{what} of {edge.targets[0].name}", partial(self._definitions, edge))
        for mention in self._graph.mentions(*lines)[:MAX_NAMES]:
            if mention.kind == "path" and len(mention.paths) == 1:
                walk = partial(self._within, mention.paths[0], 1, None, f"named in {passage.path}")
                ways.setdefault(f"the file {mention.paths[0]}", walk)
        if (head := source.keys.get(passage.piece.def_key(passage.path))) is not None and passage.piece.symbol:
            definition = Site(source, head)
            if self._has_few_users(definition.name):
                ways[f"the code that uses {definition.name}"] = partial(self._users, definition)
        if namers := self._namers(passage.path):
            walk = partial(self._candidates, namers, f"names {passage.path}")
            ways["the build rules, scripts and documents that name this file"] = walk
        return [LinkOption(option[:LONGEST_NAME], walk) for option, walk in ways.items()]

    def _definitions(self, edge: Edge) -> Iterator[Candidate]:
        verb = "called" if edge.kind == "call" else "used"
        link = f"{verb if edge.is_resolved else f'possibly {verb}'} by {_name(edge.site)}"
        for target in edge.targets:
            yield from self._within(target.path, target.line, target.end_line, link)

    def _users(self, definition: Site) -> Iterator[Candidate]:
        edges = self._graph.users(definition)
        for edge in sorted(
            edges, key=lambda edge: (edge.site.source.is_test, not edge.is_resolved, edge.kind != "call")
        ):
            verb = "calls" if edge.kind == "call" else "uses"
            link = f"{verb if edge.is_resolved else f'possibly {verb}'} {_name(definition)}"
            yield from self._within(edge.site.path, edge.line, edge.line, link)

    def _has_few_users(self, name: str) -> bool:
        """By spelling alone, which costs nothing."""
        if not 0 < len(self._corpus.definers(name)) <= MAX_NAMESAKES:
            return False
        return 1 < len(self._corpus.find("used", [hashed(name)]).texts) <= MAX_USERS  # its definition spells it too

    def _namers(self, path: str) -> list[int]:
        corpus, name = self._corpus, path.rpartition("/")[2]
        if len(corpus.files_named(name)) > MAX_NAMESAKES:
            return []
        namers = sorted(corpus.find("mentioned", [hashed(name)]).texts.tolist())
        return [number for number in namers if corpus.paths[corpus.file_of[number]] != path]

    def _within(self, path: str, line: int, end_line: int | None, link: str) -> Iterator[Candidate]:
        if (file := self._corpus.file(path)) is not None:
            document, first = self._corpus.document(file), self._corpus.span(file).start
            places = document.passages_over(line, end_line or document.starts[-1])
            yield from self._candidates([first + place for place in places], link)

    def _candidates(self, numbers: list[int], link: str) -> Iterator[Candidate]:
        for number in numbers:
            if not self._corpus.traits["filler"][number]:
                yield Candidate(*self._corpus.passage(number), 0, link)


def _name(site: Site) -> str:
    return site.piece.symbol[:LONGEST_NAME] or site.path
