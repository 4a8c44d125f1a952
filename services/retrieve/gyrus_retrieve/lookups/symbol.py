"""Where a name is defined, who uses it, what it calls and which other files mention it."""

import re
from collections.abc import Callable, Iterator, Sequence, Sized

from gyrus_retrieve.context import Context, looking_at, page
from gyrus_retrieve.graph import Edge, Graph, Site
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.patterns import snippet_at
from gyrus_retrieve.lookups.subjects import by_weight
from gyrus_retrieve.lookups.unsearched import skipped_files, unsplit_holders
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Definition, Located, SymbolFacts, SymbolRequest, Use

MAX_EXPANDED = 50  # definitions whose own calls are listed

Spot = tuple[Site, int]  # and an offset in its file


def symbol(caller: Caller, request: SymbolRequest) -> SymbolFacts:
    window = request.offset, request.limit
    with looking_at(caller, request.repo, request.at) as context:
        graph = context.graph
    is_wanted = path_filter(request.file, graph.corpus.paths)
    definitions = sorted((site for site in graph.definitions(request.name) if is_wanted(site.path)), key=by_weight)
    users = _users(graph, definitions)
    callers, referrers = ([edge for edge in users if edge.kind == kind] for kind in ("call", "reference"))
    calls = _calls(graph, definitions[:MAX_EXPANDED])
    if len(definitions) > MAX_EXPANDED:
        context.warnings.append(f"`calls` covers only the first {MAX_EXPANDED} definitions. Narrow them with `file`.")

    mentions: list[Spot]
    if not definitions and (paths := graph.files.named("", request.name)):
        mentions = [(mention.site, mention.offset) for path in paths for mention in graph.mentioners(path)]
    else:
        mentions = list(_mentions(graph, definitions, request.name))
        if not definitions:
            context.warnings += _why_undefined(context, request.name, is_wanted)
    lists: dict[str, Sized] = {"definitions": definitions, "callers": callers, "referrers": referrers, "calls": calls}
    return SymbolFacts(
        **context.reply(),
        name=request.name,
        definitions=[_definition(site) for site in page(definitions, *window)],
        callers=[_use((edge.site, edge.offset), edge) for edge in page(callers, *window)],
        referrers=[_use((edge.site, edge.offset), edge) for edge in page(referrers, *window)],
        calls=[_use((site, site.named_at), edge) for site, edge in page(calls, *window)],
        mentions=[_located(*spot) for spot in page(mentions, *window)],
        totals={name: len(found) for name, found in (lists | {"mentions": mentions}).items()},
    )


def _why_undefined(context: Context, name: str, is_wanted: Callable[[str], bool]) -> list[str]:
    doubts = unsplit_holders(context.corpus, name, is_wanted) + skipped_files(context.corpus, is_wanted)
    if doubts:
        return [f"No symbol named {name!r} was found at {context.commit[:12]}.", *doubts]
    return [f"Nothing named {name!r} is defined at {context.commit[:12]}."]


def _users(graph: Graph, definitions: Sequence[Site]) -> list[Edge]:
    """One for each line and kind; the certain ones first."""
    wanted, families = set(definitions), {site.source.family: site for site in definitions}
    edges = (edge for site in families.values() for edge in graph.users_of_name(site))
    lines = {
        (edge.site.path, edge.site.source.text.rfind("\n", 0, edge.offset), edge.kind): edge
        for edge in edges
        if not wanted.isdisjoint(edge.targets)
    }
    return sorted(lines.values(), key=lambda edge: (edge.ambiguous, edge.site.source.is_test))


def _calls(graph: Graph, definitions: Sequence[Site]) -> list[tuple[Site, Edge]]:
    found: dict[tuple[str, str], tuple[Site, Edge]] = {}
    for site in definitions:
        for edge in (edge for edge in graph.uses(site.path, site.line, site.end_line) if edge.kind == "call"):
            for target in [target for target in edge.targets if target.piece.kind != "prototype"] or edge.targets:
                found.setdefault((target.path, target.piece.symbol), (target, edge))
    return list(found.values())


def _mentions(graph: Graph, definitions: Sequence[Site], written: str) -> Iterator[Spot]:
    """The first place in each file that holds the name as a word, outside the languages that define it."""
    name = definitions[0].name if definitions else written
    families, homes = {site.source.family for site in definitions} - {None}, {site.path for site in definitions}
    word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
    for source in graph.sources_holding(name) if name else ():
        if source.family not in families and source.path not in homes:
            start = source.text.find(name)
            if start >= 0 and (found := word.search(source.text, start)):
                yield source.site_at(found.start()), found.start()


def _located(site: Site, offset: int) -> Located:
    source = site.source
    line, snippet = source.line_at(offset), snippet_at(source.text, offset)
    return Located(file=site.path, symbol=site.piece.symbol, def_key=site.def_key, line=line, snippet=snippet)


def _definition(site: Site) -> Definition:
    located = vars(_located(site, site.named_at))
    return Definition(**located, kind=site.piece.kind, end_line=site.end_line, condition=site.piece.condition)


def _use(spot: Spot, edge: Edge) -> Use:
    return Use(**vars(_located(*spot)), how=edge.how, ambiguous=edge.ambiguous)
