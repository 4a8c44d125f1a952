"""The symbols that a note's text names. A wrong anchor would outdate a true note, so a doubtful name is passed over."""

import re
from collections.abc import Iterator

from gyrus_retrieve.graph import Graph, Site
from gyrus_retrieve.lookups.subjects import by_weight

MAX_VARIANTS = 3  # of one symbol in one file: overloads, or the branches of an #if

_NAME = re.compile(r"(?<![\w/.-])[^\W\d]\w*(?:(?:\.|::|#)[^\W\d]\w*)*")
_SEPARATOR = re.compile(r"\.|::|#")
_LOOKS_LIKE_CODE = re.compile(r"_|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2}|[a-z]\d")
# A plain word is code in "the refund function" and "the Config class",
_CALLED_CODE = re.compile(r"(?<=[Tt]he )(?:\w+ (?:function|method|decorator|macro)|[A-Z]\w* (?:class|struct))\b")
# or as the subject of a sentence that lacks its capital: "refund never retries", but not "run migrations first".
_SUBJECT = re.compile(
    r"(?:^|(?<=[.!?] ))[a-z]+ (?:never|always|must|cannot|does|returns|raises|throws|[a-z]+s (?:the|an?|its))\b",
    re.MULTILINE,
)


def sites_named(graph: Graph, text: str) -> Iterator[Site]:
    for found in _NAME.finditer(text):
        parts = _SEPARATOR.split(found[0])
        if graph.files.named("", found[0]) and len(parts) > 1:
            continue
        if len(parts) > 1 and graph.definitions(qualified := ".".join(parts[-2:])):
            yield from _unambiguous_sites(graph, qualified, text)
        elif _LOOKS_LIKE_CODE.search(parts[-1]) or (len(parts) == 1 and _is_marked(text, *found.span())):
            yield from _unambiguous_sites(graph, parts[-1], text)


def _is_marked(text: str, start: int, end: int) -> bool:
    """Whether a plain word is written as the name of some code."""
    is_quoted = text.endswith("`", 0, start) or text.startswith("(", end)
    return is_quoted or bool(_CALLED_CODE.match(text, start) or _SUBJECT.match(text, start))


def _unambiguous_sites(graph: Graph, name: str, text: str) -> list[Site]:
    """Of namesakes: one in a file that the text names, then one outside tests, then one whose whole name this is."""

    def doubt(site: Site) -> tuple[bool, ...]:
        return site.path.rpartition("/")[2] not in text, *by_weight(site), site.piece.symbol != name

    sites = [site for site in graph.definitions(name) if site.source.family]
    least = min(map(doubt, sites), default=None)
    likely = [site for site in sites if doubt(site) == least]
    is_one_symbol = len({(site.path, site.piece.symbol) for site in likely}) == 1
    return likely if is_one_symbol and len(likely) <= MAX_VARIANTS else []
