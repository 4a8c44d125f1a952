"""What one name on one line refers to."""

from collections.abc import Sequence

from gyrus_retrieve.across.importers import users_elsewhere
from gyrus_retrieve.across.search import searching
from gyrus_retrieve.context import Context
from gyrus_retrieve.lookups.subjects import by_weight, definitions_of
from gyrus_retrieve.lookups.symbol import UseSite, definition_row
from gyrus_shared.errors import InvalidRequest, NotFound
from gyrus_shared.messages.browsing import DefinitionRequest, Definitions
from gyrus_shared.messages.calls import Caller

MAX_DEFINITIONS = 20


def definition(caller: Caller, request: DefinitionRequest) -> Definitions:
    with searching(caller, request) as search:
        if search.home is None:
            raise InvalidRequest("Give `repo`: the repository that the file is in.")
        parts = search.parts
        holders = (part for part in parts if part.top is search.home and request.file.startswith(part.prefix))
        user = max(holders, key=lambda part: len(part.prefix))
        if (path := request.file.removeprefix(user.prefix)) not in user.graph.sources:
            raise NotFound(f"{search.home.repo.name} has no text file {request.file!r} at {search.home.where}.")
        found = _within(user, path, request.line, request.name)
        namesakes = [] if found else _namesakes(parts, request.name, user.graph.sources[path].family)
        found = found or [
            each for each in namesakes[:MAX_DEFINITIONS] if _is_imported(parts, each, user, path, request.line)
        ]
        shown = sorted(found, key=lambda each: by_weight(each.site)) or namesakes
        rows = [definition_row(each) for each in shown[:MAX_DEFINITIONS]]
        return Definitions(**search.reply(), definitions=rows, resolved=bool(found), total=len(shown))


def _within(part: Context, path: str, line: int, name: str) -> list[UseSite]:
    """What the line defines under that name, or else what its use of the name was resolved to."""
    graph = part.graph
    defined = [site for site in graph.sources.named(name) if site.path == path and site.name_line == line]
    used = (target for edge in graph.uses_of(path, line, name) if edge.is_resolved for target in edge.targets)
    return [UseSite(part, site) for site in defined or dict.fromkeys(used)]


def _namesakes(parts: Sequence[Context], name: str, family: str) -> list[UseSite]:
    """In the file's own language. A document may name a symbol of any."""
    found = (UseSite(part, site) for part in parts for site in definitions_of(part.graph, name, lambda _: True))
    return [each for each in found if family in ("", each.site.source.family)]


def _is_imported(parts: Sequence[Context], defined: UseSite, user: Context, path: str, line: int) -> bool:
    edges = users_elsewhere(parts, defined.part, defined.site) if defined.part is not user else ()
    return any(
        part is user and edge.is_resolved and (edge.site.path, edge.line) == (path, line) for part, edge in edges
    )
