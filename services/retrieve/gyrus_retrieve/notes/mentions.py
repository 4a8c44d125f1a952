"""The symbols that a note's text names. A wrong anchor would outdate a true note, so a doubtful name is passed over."""

import re
from collections.abc import Iterator

from gyrus_retrieve.graph import Graph, Site
from gyrus_retrieve.lookups.symbol import by_weight

MAX_VARIANTS = 3  # of one symbol in one file: overloads, or the branches of an #if

_NAME = re.compile(r"(?<![\w/.-])[^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*")
_SEPARATOR = re.compile(r"\.|::|#")
_NO_WORD = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]\d")


def sites_named(graph: Graph, text: str) -> Iterator[Site]:
    for found in _NAME.finditer(text):
        parts = _SEPARATOR.split(found[0])
        is_marked = text.endswith("`", 0, found.start()) or text.startswith("(", found.end())
        if graph.files.named("", found[0]) and len(parts) > 1:
            continue
        if len(parts) > 1 and (sites := graph.definitions(".".join(parts[-2:]))):
            yield from _meant(sites, text)
        elif _NO_WORD.search(parts[-1]) or (is_marked and len(parts) == 1):
            yield from _meant(graph.definitions(parts[-1]), text)


def _meant(sites: list[Site], text: str) -> list[Site]:
    sites = [site for site in sites if site.source.lexer]
    sites = [site for site in sites if site.path.rpartition("/")[2] in text] or sites
    best = min(map(by_weight, sites), default=None)
    likely = [site for site in sites if by_weight(site) == best]
    return (
        likely if len({(site.path, site.piece.symbol) for site in likely}) == 1 and len(likely) <= MAX_VARIANTS else []
    )
