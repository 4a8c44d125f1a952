"""Where a name is defined, who uses it, what implements it, what it calls and which other files mention it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import starmap
from typing import NamedTuple

from gyrus_retrieve.across.importers import implementations_across, users_elsewhere
from gyrus_retrieve.across.search import Search, searching
from gyrus_retrieve.context import Context, page
from gyrus_retrieve.graph import Edge, Site, Source
from gyrus_retrieve.lookups.paths import filter_in
from gyrus_retrieve.lookups.patterns import snippet_at
from gyrus_retrieve.lookups.subjects import by_weight, definitions_at, definitions_of
from gyrus_retrieve.lookups.unsearched import skipped_files, unsplit_holders
from gyrus_retrieve.notes.related import notes_on
from gyrus_retrieve.notes.versions import Address
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Definition, Located, SymbolFacts, SymbolRequest, Use
from gyrus_shared.messages.notes import CodeNote

MAX_EXPANDED = 50  # definitions whose own calls are listed


class UseSite(NamedTuple):
    part: Context
    site: Site
    line: int | None = None  # by default, that of its name
    edge: Edge | None = None


Definitions = dict[Context, list[Site]]


def symbol(caller: Caller, request: SymbolRequest) -> SymbolFacts:
    window = request.offset, request.limit
    with searching(caller, request) as search:
        parts = search.parts
        found = {part: _defined(part, request) for part in parts}
        found = {part: sites for part, sites in found.items() if sites}
        definitions = _weighed(UseSite(part, site) for part, sites in found.items() for site in sites)
        files = [] if definitions else [(part, path) for part in parts for path in _files_named(part, request.name)]
        notes = _notes(page(definitions, *window)[:MAX_EXPANDED], files)
    uses = _users(parts, found) | _calls(definitions[:MAX_EXPANDED])
    if len(definitions) > MAX_EXPANDED:
        search.warnings.append(f"`calls` covers only the first {MAX_EXPANDED} definitions. Narrow them with `file`.")
    implementations = _weighed(starmap(UseSite, implementations_across(parts, found)))

    if files:
        mentions = [UseSite(part, each.site, each.line) for part, path in files for each in part.graph.mentioners(path)]
    else:
        mentions = [spot for part in parts for spot in _mentions(part, definitions, request.name)]
        if not definitions:
            _explain_absence(search, request)
    name = definitions[0].site.name if definitions else request.name
    totals = {"definitions": len(definitions), "implementations": len(implementations), "mentions": len(mentions)}
    return SymbolFacts(
        **search.reply(),
        name=request.name,
        definitions=[definition_row(spot) for spot in page(definitions, *window)],
        implementations=[definition_row(spot) for spot in page(implementations, *window)],
        mentions=[_located(spot, name) for spot in page(mentions, *window)],
        notes=notes,
        totals=totals | {title: len(spots) for title, spots in uses.items()},
        **{title: [_use(spot) for spot in page(spots, *window)] for title, spots in uses.items()},
    )


def _defined(part: Context, request: SymbolRequest) -> list[Site]:
    is_wanted = filter_in(part, request.file)
    return definitions_of(part.graph, request.name, is_wanted) or definitions_at(part, request.name, is_wanted)


def _notes(definitions: Sequence[UseSite], files: Sequence[tuple[Context, str]]) -> list[CodeNote]:
    keys, paths = defaultdict[Context, list[str]](list), defaultdict[Context, list[str]](list)
    for spot in definitions:
        keys[spot.part].append(spot.site.def_key)
    for part, path in files[:MAX_EXPANDED]:
        keys[part].append(Address.of_file(path).def_key)
        paths[part].append(path)
    return [note for part in keys for note in notes_on(part, keys[part], paths[part])]


def _weighed(spots: Iterable[UseSite]) -> list[UseSite]:
    return sorted(spots, key=lambda spot: by_weight(spot.site))


def _files_named(part: Context, name: str) -> list[str]:
    return part.graph.files.named("", name.removeprefix(part.prefix))


def _explain_absence(search: Search, request: SymbolRequest) -> None:
    has_doubts = False
    for part in search.parts:
        is_wanted = filter_in(part, request.file)
        doubts = unsplit_holders(part.corpus, request.name, is_wanted) + skipped_files(part.corpus, is_wanted)
        part.warnings += doubts
        has_doubts |= bool(doubts)
    where = f"at {search.home.where}" if search.home and not search.is_several else "in these repositories"
    said = "No symbol named {!r} was found {}." if has_doubts else "Nothing named {!r} is defined {}."
    search.warnings.append(said.format(request.name, where))


def _users(parts: Sequence[Context], definitions: Definitions) -> dict[str, list[UseSite]]:
    """One for each line and kind. Dispatch comes before guesses, and tests come last."""
    lists: dict[str, list[UseSite]] = {"callers": [], "possible_callers": [], "referrers": [], "possible_referrers": []}
    edges = [(part, edge) for part, sites in definitions.items() for edge in part.graph.users(*sites)]
    edges += [
        pair for home, sites in definitions.items() for site in sites for pair in users_elsewhere(parts, home, site)
    ]
    seen = set()
    for part, edge in sorted(edges, key=lambda pair: (*_doubt(pair[1]), pair[1].site.source.is_test)):
        if (key := (edge.site.source, edge.line, edge.kind)) not in seen:
            seen.add(key)
            title = "callers" if edge.kind == "call" else "referrers"
            lists[title if edge.is_resolved else f"possible_{title}"].append(UseSite(part, edge.site, edge.line, edge))
    return lists


def _calls(definitions: Sequence[UseSite]) -> dict[str, list[UseSite]]:
    found: dict[tuple[Source, str], UseSite] = {}
    edges = ((spot.part, edge) for spot in definitions for edge in spot.part.graph.callees(spot.site))
    for part, edge in sorted(edges, key=lambda pair: _doubt(pair[1])):
        for target in [target for target in edge.targets if target.kind != "prototype"] or edge.targets:
            found.setdefault((target.source, target.symbol), UseSite(part, target, None, edge))
    resolved = [spot for spot in found.values() if spot.edge and spot.edge.is_resolved]
    return {"calls": resolved, "possible_calls": list(found.values())[len(resolved) :]}


def _doubt(edge: Edge) -> tuple[bool, bool]:
    return not edge.is_resolved, edge.how != "dispatch"


def _mentions(part: Context, definitions: Sequence[UseSite], written: str) -> Iterator[UseSite]:
    """The first place in each file that holds the name as a word, outside the languages that define it."""
    name = definitions[0].site.name if definitions else written
    homes = {spot.site.source for spot in definitions}
    families = {source.family for source in homes} - {""}
    word = re.compile(rf"{re.escape(name)}(?<!\w{re.escape(name)})(?!\w)")
    for source in part.graph.sources_holding(name, outside=families) if name else ():
        if source not in homes and (found := word.search(source.text, max(0, source.text.find(name)))):
            line = source.text.count("\n", 0, found.start()) + 1
            yield UseSite(part, source.site_on(line), line)


def _located(spot: UseSite, name: str) -> Located:
    site, line = spot.site, spot.line or spot.site.name_line
    text = site.source.document.lines(line, line)
    snippet = snippet_at(text, max(0, text.find(name)))
    return Located(**spot.part.place(site.path, site.piece), symbol=site.symbol, line=line, snippet=snippet)


def definition_row(spot: UseSite) -> Definition:
    site = spot.site
    located = vars(_located(spot, site.name))
    return Definition(**located, kind=site.kind, end_line=site.end_line, condition=site.piece.condition)


def _use(spot: UseSite) -> Use:
    assert spot.edge
    located = _located(spot, (spot.edge.targets[0] if spot.line else spot.site).name)
    return Use(**vars(located), how=spot.edge.how, ambiguous=not spot.edge.is_resolved)
