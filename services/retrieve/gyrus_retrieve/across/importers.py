"""The uses of one repository's definitions in the others of a search."""

from collections.abc import Iterator, Mapping, Sequence

from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Edge, Site


def users_elsewhere(parts: Sequence[Context], home: Context, site: Site) -> Iterator[tuple[Context, Edge]]:
    """Where two repositories publish the very name that a third imports, the use is only possible."""
    others = [*_importers(parts, home, site)]
    spellings = home.graph.publisher.spellings(site) if others else []
    for part, mount in others:
        edges = list(part.graph.importer.users(home.graph.publisher, site, spellings, mount))
        rivals = _lines_of_rivals(parts, part, home, site) if edges and not mount else set()
        for edge in edges:
            yield part, edge._replace(how="name") if (edge.site.path, edge.line) in rivals else edge


def implementations_across(
    parts: Sequence[Context], definitions: Mapping[Context, Sequence[Site]]
) -> list[tuple[Context, Site]]:
    """In their own repositories, and then in the others."""
    found = [(home, each) for home, sites in definitions.items() for each in home.graph.implementations(*sites)]
    for home, site in ((home, site) for home, sites in definitions.items() for site in sites):
        for part, mount in _importers(parts, home, site):
            found += [(part, each) for each in part.graph.importer.implementations(home.graph.publisher, site, mount)]
    return list(dict.fromkeys(found))


def _importers(parts: Sequence[Context], home: Context, site: Site) -> Iterator[tuple[Context, str]]:
    """Each with the path at which it holds `home` as a submodule. A submodule serves only the repository around it."""
    for part in parts if site.source.family and not site.source.is_test else ():
        if part.repo.id == home.repo.id:
            continue
        if not home.prefix:
            if not any(inner.repo.id == home.repo.id for inner in parts if inner.outer is part):
                yield part, ""
        elif part.top is home.top:
            yield part, home.prefix.removeprefix(part.prefix) if home.prefix.startswith(part.prefix) else ""


def _lines_of_rivals(parts: Sequence[Context], user: Context, home: Context, site: Site) -> set[tuple[str, int]]:
    rivals = (part for part in parts if not part.prefix and part.repo.id not in (user.repo.id, home.repo.id))
    return {
        (edge.site.path, edge.line)
        for rival in rivals
        for namesake in rival.graph.sources.named(site.name)
        if namesake.symbol == site.symbol and not namesake.source.is_test
        for edge in user.graph.importer.users(
            rival.graph.publisher, namesake, rival.graph.publisher.spellings(namesake)
        )
        if edge.is_resolved
    }
