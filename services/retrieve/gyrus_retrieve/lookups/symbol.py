"""Where a name is defined, who uses it, what implements it, what it calls and which other files mention it."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.graph import Edge, Graph, Site
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.patterns import snippet_at
from gyrus_retrieve.lookups.subjects import by_weight, definitions_of
from gyrus_retrieve.lookups.unsearched import skipped_files, unsplit_holders
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Definition, Located, SymbolFacts, SymbolRequest, Use

MAX_EXPANDED = 50  # definitions whose own calls are listed


class Spot(NamedTuple):
    site: Site
    line: int | None = None  # by default, that of its name
    edge: Edge | None = None


def symbol(caller: Caller, request: SymbolRequest) -> SymbolFacts:
    window = request.offset, request.limit
    with looking_at(caller, request.repo, request.at) as context:
        graph = context.graph
    is_wanted = path_filter(request.file, graph.corpus.paths)
    definitions = definitions_of(graph, request.name, is_wanted)
    uses = _users(graph, definitions) | _calls(graph, definitions[:MAX_EXPANDED])
    if len(definitions) > MAX_EXPANDED:
        context.warnings.append(f"`calls` covers only the first {MAX_EXPANDED} definitions. Narrow them with `file`.")
    implementations = sorted(graph.implementations(*definitions), key=by_weight)

    if not definitions and (paths := graph.files.named("", request.name)):
        mentions = [Spot(mention.site, mention.line) for path in paths for mention in graph.mentioners(path)]
    else:
        mentions = list(_mentions(graph, definitions, request.name))
        if not definitions:
            context.warnings += _why_undefined(context, request.name, is_wanted)
    name = definitions[0].name if definitions else request.name
    totals = {"definitions": len(definitions), "implementations": len(implementations), "mentions": len(mentions)}
    return SymbolFacts(
        **context.reply(),
        name=request.name,
        definitions=[_definition(site) for site in page(definitions, *window)],
        implementations=[_definition(site) for site in page(implementations, *window)],
        mentions=[_located(spot, name) for spot in page(mentions, *window)],
        totals=totals | {title: len(spots) for title, spots in uses.items()},
        **{title: [_use(spot) for spot in page(spots, *window)] for title, spots in uses.items()},
    )


def _why_undefined(context: Context, name: str, is_wanted: Callable[[str], bool]) -> list[str]:
    doubts = unsplit_holders(context.corpus, name, is_wanted) + skipped_files(context.corpus, is_wanted)
    if doubts:
        return [f"No symbol named {name!r} was found at {context.commit[:12]}.", *doubts]
    return [f"Nothing named {name!r} is defined at {context.commit[:12]}."]


def _users(graph: Graph, definitions: Sequence[Site]) -> dict[str, list[Spot]]:
    """One for each line and kind. Dispatch comes before guesses, and tests come last."""
    lists: dict[str, list[Spot]] = {"callers": [], "possible_callers": [], "referrers": [], "possible_referrers": []}
    seen = set()
    for edge in sorted(graph.users(*definitions), key=lambda edge: (*_doubt(edge), edge.site.source.is_test)):
        if (key := (edge.site.path, edge.line, edge.kind)) not in seen:
            seen.add(key)
            title = "callers" if edge.kind == "call" else "referrers"
            lists[title if edge.is_resolved else f"possible_{title}"].append(Spot(edge.site, edge.line, edge))
    return lists


def _calls(graph: Graph, definitions: Sequence[Site]) -> dict[str, list[Spot]]:
    found: dict[tuple[str, str], Spot] = {}
    for edge in sorted((edge for site in definitions for edge in graph.callees(site)), key=_doubt):
        for target in [target for target in edge.targets if target.kind != "prototype"] or edge.targets:
            found.setdefault((target.path, target.symbol), Spot(target, None, edge))
    resolved = [spot for spot in found.values() if spot.edge and spot.edge.is_resolved]
    return {"calls": resolved, "possible_calls": list(found.values())[len(resolved) :]}


def _doubt(edge: Edge) -> tuple[bool, bool]:
    return not edge.is_resolved, edge.how != "dispatch"


def _mentions(graph: Graph, definitions: Sequence[Site], written: str) -> Iterator[Spot]:
    """The first place in each file that holds the name as a word, outside the languages that define it."""
    name = definitions[0].name if definitions else written
    families, homes = {site.source.family for site in definitions} - {""}, {site.path for site in definitions}
    word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
    for source in graph.sources_holding(name, outside=families) if name else ():
        if source.path not in homes and (found := word.search(source.text, max(0, source.text.find(name)))):
            line = source.text.count("\n", 0, found.start()) + 1
            yield Spot(source.site_on(line), line)


def _located(spot: Spot, name: str) -> Located:
    site, line = spot.site, spot.line or spot.site.name_line
    text = site.source.document.lines(line, line)
    snippet = snippet_at(text, max(0, text.find(name)))
    return Located(file=site.path, symbol=site.symbol, def_key=site.def_key, line=line, snippet=snippet)


def _definition(site: Site) -> Definition:
    located = vars(_located(Spot(site), site.name))
    return Definition(**located, kind=site.kind, end_line=site.end_line, condition=site.piece.condition)


def _use(spot: Spot) -> Use:
    assert spot.edge
    located = _located(spot, (spot.edge.targets[0] if spot.line else spot.site).name)
    return Use(**vars(located), how=spot.edge.how, ambiguous=not spot.edge.is_resolved)
