"""Where the walk starts: the symbols that a caller named, or those that a range changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Graph, Site
from gyrus_retrieve.impact.links import ImpactLink, WorkBudget
from gyrus_retrieve.impact.spanning import SpanningLinks
from gyrus_retrieve.impact.walk import ImpactStep
from gyrus_retrieve.lookups.changes import compared
from gyrus_retrieve.lookups.paths import filter_in, path_filter
from gyrus_retrieve.lookups.subjects import Followed, definitions_of, why_absent
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind
from gyrus_shared.index.revisions import resolve


class ChangedSymbol(NamedTuple):
    site: Site  # a deleted symbol's is in the commit before the change
    how: SymbolChangeKind | None = None


@dataclass
class NetChange:
    context: Context  # after it
    changed: list[ChangedSymbol] = field(default_factory=list)
    since: str | None = None
    gone: list[Site] = field(default_factory=list)  # as they were at `since`: deleted, renamed or moved
    before: Context | None = None  # at `since`
    omissions: list[str] = field(default_factory=list)

    @property
    def present(self) -> list[Site]:
        return [each.site for each in self.changed if each.how != SymbolChangeKind.DELETED]


def by_name(context: Context, name: str, file: str | None) -> NetChange:
    """Every definition of that name, which may be none."""
    sites = definitions_of(context.graph, name, filter_in(context, file))
    return _of_sites(context, [site for site in sites if site.source.family and site.kind != "test"] or sites)


def by_subject(context: Context, followed: Followed) -> NetChange:
    """One symbol or file, as `show` takes it."""
    if not followed.site:
        raise NotFound(why_absent(context, followed))
    source = context.graph.sources[followed.site.path]
    if not followed.is_file:
        return _of_sites(context, [Site(source, followed.site.place)])
    own = next((place for place, piece in enumerate(source.pieces) if not piece.symbol), None)
    heads = (place for place, piece in enumerate(source.pieces) if piece.head or place == own)
    return NetChange(context, [ChangedSymbol(Site(source, place)) for place in heads])


def _of_sites(context: Context, sites: Sequence[Site]) -> NetChange:
    """A class stands for its members too."""
    members = (member for site in sites for member in (site, *_members(site)))
    return NetChange(context, list(map(ChangedSymbol, dict.fromkeys(members))))


def _members(site: Site) -> Iterator[Site]:
    places = range(site.place + 1, site.stop) if site.field is None else ()
    return (Site(site.source, place) for place in places if site.source.pieces[place].head)


def owners_of(site: Site) -> Iterator[Site]:
    pieces, depth = site.source.pieces, site.piece.depth
    for place in reversed(range(site.place)):
        if not depth:
            break
        if pieces[place].head and pieces[place].depth < depth:
            depth = pieces[place].depth
            yield Site(site.source, place)


def by_range(context: Context, from_commit: str | None, file: str | None) -> NetChange:
    """What the commit did since it left `from_commit`, or else the default branch."""
    ancestry, other = context.ancestry, resolve(context.db, context.repo, from_commit)
    shared = (context.past() & ancestry.up_to(other)).nonzero()[0]
    if not len(shared):
        apart = f"{other[:12]} and {context.commit[:12]} have no indexed commit in common."
        raise BadInput(" ".join(filter(None, [apart, context.where_cut(context.past())])))
    since = ancestry.hashes[shared[-1]]
    if since == context.revision:
        holder = other[:12] if from_commit else f"the default branch, {context.repo.default_branch or 'HEAD'},"
        context.warnings.append(f"Nothing changed: {holder} already holds {since[:12]}. Name a symbol or FROM..TO.")
        return NetChange(context, since=since)
    changes = compared(context, since, ancestry.up_to(context.commit, since).nonzero()[0][::-1].tolist())
    is_wanted = path_filter(file, {change.path for change in changes})
    before = context.at(since)
    found = NetChange(context, since=since, before=before)
    for change in (change for change in changes if is_wanted(change.path)):
        is_deleted = change.change == SymbolChangeKind.DELETED
        old = _old_site(before.graph, change) if is_deleted or change.old_key else None
        found.gone += filter(None, [old])
        if site := old if is_deleted else _site(context.graph, change.path, change.def_key):
            found.changed.append(ChangedSymbol(site, change.change))
    for path in (path for path, pin in context.pins.items() if not (before.files.blob(path) or "").startswith(pin)):
        found.omissions.append(f"What changed within the submodule {path} is left out. Ask its own repository.")
    return found


def _old_site(graph: Graph, change: SymbolChange) -> Site | None:
    return _site(graph, change.old_path or change.path, change.old_key or change.def_key)


def _site(graph: Graph, path: str, key: str) -> Site | None:
    if not (source := graph.sources.get(path)) or key not in source.keys:
        return None
    if source.is_file_key(key):
        return next((Site(source, place) for place, piece in enumerate(source.pieces) if not piece.symbol), None)
    return Site(source, source.keys[key])


def left_behind(
    change: NetChange, parts: Sequence[Context], budget: WorkBudget
) -> Iterator[tuple[Context, ImpactStep | Site]]:
    """The users of what is gone that are still as they were. A Site is one that there was no budget to look into."""
    if change.before is None:
        return
    before = SpanningLinks([change.before if part is change.context else part for part in parts], budget)
    for site in change.gone:
        before.place(site, change.before)
        if (links := before.into(site)) is None:
            yield change.context, site
        for link in links or ():
            if (home := before.home(link.site)) is not change.before:
                yield home, ImpactStep(site, site.line).followed(link)
            elif kept := _as_it_is_now(link, change.context.graph):
                yield change.context, ImpactStep(site, site.line).followed(kept)


def _as_it_is_now(link: ImpactLink, graph: Graph) -> ImpactLink | None:
    """None if the symbol around it has changed, which is then listed for that."""
    old, source = link.site.source, graph.sources.get(link.site.path)
    place = old.document.place_of(link.line)
    if not source or (piece := old.pieces[place]) not in source.pieces:
        return None
    line = link.line - old.document.starts[place] + source.document.starts[source.pieces.index(piece)]
    return link._replace(site=source.site_on(line), line=line)
