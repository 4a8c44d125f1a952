"""Uses in other repositories that the change breaks. They are searched at their tips."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from gyrus_retrieve.across.importers import users_elsewhere
from gyrus_retrieve.across.search import MAX_PARTS, OPENING_SECONDS
from gyrus_retrieve.context import Context, context_at
from gyrus_retrieve.findings.comparison import Broken, Comparison, found_of, title_of
from gyrus_retrieve.findings.misfits import changed_functions, objection
from gyrus_retrieve.graph import Edge, Site
from gyrus_retrieve.graph.values import Declaration, declared
from gyrus_shared.errors import GyrusError
from gyrus_shared.index.repos import list_repos
from gyrus_shared.messages.findings import Found
from gyrus_shared.source.facts import Kind

RULE = "used-elsewhere"
MAX_SYMBOLS = 200


def broken_elsewhere(change: Comparison, before: Context, after: Context) -> Iterator[Found]:
    # An import that is removed may have been how a package offered the symbol.
    gone = change.before.behind(declared(each for found in change.gone.values() for each in found))
    removed = [each for each in dict.fromkeys(gone) if _is_offered(each)][:MAX_SYMBOLS]
    changed = [each for each in changed_functions(change) if _is_offered(each[0])][:MAX_SYMBOLS]
    if not (others := list(_others(after)) if removed or changed else []):
        return
    for declaration in removed:
        namesakes = after.graph.sources.named(declaration.definition.name)
        kept = {(part, *edge[:2]) for site in namesakes for part, edge in _users(others, after, site)}
        for part, edge in _users(others, before, declaration.site):
            if (part, *edge[:2]) not in kept:
                message = f"{title_of(declaration)} was removed or renamed, and {part.repo.name} still uses it."
                yield _found(part, edge, message, declaration)
    for overloads in changed:
        for part, edge in _users(others, after, overloads[0].site):
            source, names = edge.site.source, after.graph.publisher.spellings(edge.targets[0])
            uses = source.facts.uses_within(edge.line, edge.line)
            calls = (use for use in uses if use.arguments >= 0 and source.facts.last_name(use.expression) in names)
            if why := next(
                filter(None, (objection(change, part.graph, source, use, overloads) for use in calls)), None
            ):
                message = f"The signature of {title_of(overloads[0])} changed. This call in {part.repo.name} {why}."
                yield _found(part, edge, message, overloads[0])


def _is_offered(declaration: Declaration) -> bool:
    definition = declaration.definition
    is_hidden = definition.is_private or declaration.source.is_test or definition.kind == Kind.IMPORT
    return not is_hidden and declaration.site is not None


def _others(home: Context) -> Iterator[Context]:
    """One that cannot answer is passed over in silence: a warning would name it to readers who may not see it."""
    deadline = time.monotonic() + OPENING_SECONDS
    for repo in [each for each in list_repos(home.db) if each.id != home.repo.id][:MAX_PARTS]:
        with suppress(GyrusError):
            if time.monotonic() < deadline and (part := context_at(home.session, repo, None)).snapshot:
                _ = part.corpus
                yield part


def _users(others: Sequence[Context], home: Context, site: Site | None) -> Iterator[tuple[Context, Edge]]:
    found = users_elsewhere([home, *others], home, site) if site else ()
    return ((part, edge) for part, edge in found if edge.is_resolved)


def _found(part: Context, edge: Edge, message: str, cause: Declaration) -> Found:
    found = found_of(Broken(RULE, edge.site.path, edge.line, message, cause))
    return found.model_copy(update={"other_repo_id": part.repo.id})
