"""The ways on from a passage: the names and files that it uses, its callers, and the files that name its file."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from gyrus_retrieve.graph import Edge, Graph, Site
from gyrus_retrieve.judged.wording import LONGEST_NAME
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_retrieve.ranking.corpus import Corpus
from gyrus_retrieve.ranking.links import MAX_NAMESAKES
from gyrus_shared.index.passages import Passage

MAX_NAMES = 60
MAX_USERS = 60  # of a name that everything uses, the users say nothing, and finding them means lexing every file
MAX_PASSAGES = 16  # reached by one way


class Way(NamedTuple):
    option: str  # as the judge is offered it
    walk: Callable[[], Iterator[Candidate]]  # each with the link as its `how`; put off, since most are never taken


class Links:
    def __init__(self, corpus: Corpus, graph: Graph) -> None:
        self._corpus, self._graph = corpus, graph
        self._files = {document.path: file for file, document in enumerate(corpus.documents)}

    def ways_from(self, passage: Passage) -> list[Way]:
        lines, source = (passage.path, passage.line, passage.end_line), self._graph.sources[passage.path]
        ways: dict[str, Callable[[], Iterator[Candidate]]] = {}
        for edge in sorted(self._graph.uses(*lines), key=lambda edge: edge.kind != "call"):
            if len(edge.targets) <= MAX_NAMESAKES and len(ways) < MAX_NAMES:
                ways.setdefault(f"the definition of {edge.targets[0].name}", partial(self._definitions, edge))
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
        return [Way(option[:LONGEST_NAME], walk) for option, walk in ways.items()]

    def _definitions(self, edge: Edge) -> Iterator[Candidate]:
        link = f"{'called' if edge.kind == 'call' else 'used'} by {_name(edge.site)}"
        for target in edge.targets:
            yield from self._within(target.path, target.line, target.end_line, link)

    def _users(self, definition: Site) -> Iterator[Candidate]:
        edges = self._graph.users(definition)
        for edge in sorted(edges, key=lambda edge: (edge.site.source.is_test, edge.kind != "call")):
            link = f"{'calls' if edge.kind == 'call' else 'uses'} {_name(definition)}"
            yield from self._within(edge.site.path, edge.line, edge.line, link)

    def _has_few_users(self, name: str) -> bool:
        """By the ranking's links, which go by spelling and so cost nothing."""
        definers = self._corpus.definers(name)
        if not 0 < len(definers) <= MAX_NAMESAKES:
            return False
        return bool(0 < np.count_nonzero(self._corpus.uses.targets == definers[0]) <= MAX_USERS)

    def _namers(self, path: str) -> list[int]:
        mentions = self._corpus.mentions
        found = np.flatnonzero(mentions.targets == self._corpus.span(self._files[path]).start)
        return list(mentions.sources[found[np.argsort(-mentions.weights[found], kind="stable")]].tolist())

    def _within(self, path: str, line: int, end_line: int | None, link: str) -> Iterator[Candidate]:
        if path in self._files:
            span, passages = self._corpus.span(self._files[path]), self._corpus.passages
            last = end_line or passages[span.stop - 1].end_line
            held = [
                i for i in range(span.start, span.stop) if passages[i].line <= last and passages[i].end_line >= line
            ]
            yield from self._candidates(held, link)

    def _candidates(self, indexes: list[int], link: str) -> Iterator[Candidate]:
        corpus = self._corpus
        for index in indexes:
            if not corpus.traits["filler"][index]:
                yield Candidate(corpus.documents[corpus.files.of[index]], corpus.passages[index], 0, link)


def _name(site: Site) -> str:
    return site.piece.symbol[:LONGEST_NAME] or site.path
