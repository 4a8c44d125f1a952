"""Turns what a caller named into one symbol, and follows that symbol to the commit asked about."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import select

from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Graph, Site, Source
from gyrus_retrieve.history.ancestry import Commits
from gyrus_retrieve.history.commits import authorship
from gyrus_retrieve.history.lineage import Lineages, SymbolEvent, Tenure, lineages_of
from gyrus_retrieve.lookups.paths import path_filter
from gyrus_retrieve.lookups.unsearched import skipped_files, unsplit_holders
from gyrus_shared.errors import BadInput, Conflict, InvalidRequest, NotFound
from gyrus_shared.index.changes import SymbolChange, SymbolChangeKind
from gyrus_shared.messages.lookups import Subject
from gyrus_shared.source.pieces import Piece
from gyrus_shared.tables.index import symbol_changes

CANDIDATES_SHOWN = 20

_DEF_KEY = re.compile(r"[0-9a-f]{20}")
_IN_FILE = re.compile(r"(?P<path>[^:]+):(?P<what>[^:].*)")
_LINES = re.compile(r"[0-9]+-[0-9]+")


class Followed(NamedTuple):
    key: str
    site: Site | None  # where it is at the commit, if it exists there
    is_file: bool
    lineages: Lineages
    tenures: set[Tenure]
    events: list[SymbolEvent]  # on every branch, newest first
    uncommitted: SymbolChange | None = None  # what an overlay does to it


def is_def_key(written: str) -> bool:
    return _DEF_KEY.fullmatch(written) is not None


def _key_of(context: Context, subject: Subject) -> str:
    if not (name := subject.def_key or subject.name) or (subject.def_key and subject.name):
        raise InvalidRequest("Give either `def_key` or `name`.")
    if subject.def_key or is_def_key(name):
        return name
    key = _key_in_commit(context, name)
    if key is None and context.overlay:
        key = _key_in_commit(context.at(context.commit), name)
    return key or _key_in_history(context, name)


def follow(context: Context, subject: Subject) -> Followed:
    key = _key_of(context, subject)
    return _follow_into_overlay(context, key, subject.name) if context.overlay else _follow(context, key, subject.name)


def _follow_into_overlay(context: Context, key: str, name: str | None) -> Followed:
    """Up to the commit beneath it, and then one step more."""
    beneath, changes = context.at(context.commit), context.uncommitted
    change = next((each for each in changes if each.def_key == key and each.change != SymbolChangeKind.DELETED), None)
    try:
        followed = _follow(beneath, change.old_key or key if change else key, name)
    except NotFound:
        if not (change or (name and context.files.blob(name))):
            raise
        followed = Followed(key, None, False, Lineages(context.ancestry, []), set(), [])
    path, address = name if name and context.files.blob(name) else None, key
    if change and change.change == SymbolChangeKind.ADDED and followed.site:  # its last holder has gone elsewhere
        followed = followed._replace(tenures=set(), events=[])
    elif site := None if change else followed.site:
        path, address = site.path, Piece("").def_key(site.path) if followed.is_file else site.def_key
        change = next((each for each in changes if (each.old_key or each.def_key) == address), None)
    if change:
        path, address = change.path, change.def_key
    site = None if change and change.change == SymbolChangeKind.DELETED else _site(context, path, address)
    is_file = bool(site and site.source.is_file_key(address))
    return followed._replace(key=key, site=site, is_file=is_file, uncommitted=change)


def _follow(context: Context, key: str, name: str | None) -> Followed:
    lineages = lineages_of(context.db, context.ancestry, [key])
    commit = context.ancestry.numbers[context.commit]
    path = name if name and context.files.blob(name) else lineages.path_of(key)
    # Nothing is recorded of a symbol that has not changed since the indexed history begins.
    site = _site(context, path, key) if path else context.graph.definition(key)
    if not (site or path):
        raise NotFound(f"No symbol of {context.repo.name} has the key {key!r}. {_why_unknown(context)}".strip())
    tenures, events = lineages.lineage(
        lineages.tenure_at(key, commit) if site else lineages.holder(key, context.past())
    )
    address = key
    for other in lineages.held_at(tenures, commit):
        if not site and (site := _site(context, lineages.path_of(other), other)):
            address = other
    return Followed(key, site, bool(site and site.source.is_file_key(address)), lineages, tenures, events)


def why_absent(context: Context, followed: Followed) -> str:
    if change := followed.uncommitted:
        return f"{_named(change)} is deleted by your uncommitted changes. It is still at {context.commit[:12]}."
    if not followed.events:
        return f"It does not exist at {context.where}."
    past, versions = context.past(), [event for event in followed.events if event.is_version] or followed.events
    earlier = [event for event in versions if past[event.commit]]
    deletions = [event for event in earlier if event.change.change == SymbolChangeKind.DELETED]
    number, change = next(iter(deletions or earlier), versions[-1])
    commit = context.ancestry.hashes[number]
    when = f"{commit[:12]} ({authorship(context.db, context.repo, [commit])[commit].date[:10]})"
    if deletions:
        cause = f"it was deleted in {when}"
    elif earlier:
        cause = f"it was last changed in {when}, and a merge left it out"
    else:
        verb = "added" if change.change == SymbolChangeKind.ADDED else "first seen"
        cause = f"it was {verb} in {when}, which is not an ancestor of that commit"
    return f"{_named(change)} does not exist at {context.commit[:12]}: {cause}."


def _named(change: SymbolChange) -> str:
    return f"{change.symbol} in {change.path}" if change.symbol else change.path


def definitions_of(graph: Graph, name: str, is_wanted: Callable[[str], bool]) -> list[Site]:
    """A field is no symbol, and is looked for only if no code has a symbol of that name."""
    found = [site for site in graph.definitions(name) if is_wanted(site.path)]
    if not any(site.source.family for site in found):
        found += [site for site in graph.fields(name) if is_wanted(site.path)]
    return sorted(found, key=by_weight)


def definitions_at(context: Context, written: str, is_wanted: Callable[[str], bool]) -> list[Site]:
    """Of a def_key, PATH:LINE or PATH:SYMBOL, as the commit has them."""
    graph, found = context.graph, list[Site | None]()
    if is_def_key(written):
        found = [graph.definition(written)]
    elif parts := _IN_FILE.fullmatch(written):
        paths, what = graph.files.named("", parts["path"].removeprefix(context.prefix)), parts["what"]
        if what.isascii() and what.isdigit():
            sources = filter(None, map(graph.sources.get, paths))
            found = [each.site_on(int(what)) for each in sources if 1 <= int(what) < each.document.starts[-1]]
        elif paths:
            found = [*definitions_of(graph, what, paths.__contains__)]
    return [site for site in found if site and site.symbol and is_wanted(site.path)]


def by_weight(site: Site) -> tuple[bool, bool, bool]:
    """What a reader most likely means comes first: code before headings, bodies before prototypes, tests last."""
    return not site.source.family, site.piece.kind in ("prototype", "impl"), site.source.is_test


def _site(context: Context, path: str | None, key: str) -> Site | None:
    source = _source(context, path or "")
    return Site(source, source.keys[key]) if source and key in source.keys else None


def _source(context: Context, path: str) -> Source | None:
    document = context.files.document(path)
    return Source(document) if document else None


def _key_in_commit(context: Context, name: str) -> str | None:
    if context.files.blob(name):
        return _key_in_file(context, name, None)
    if sites := context.graph.definitions(name):
        return _only(name, sites).def_key
    path, what = parts.groups() if (parts := _IN_FILE.fullmatch(name)) else (name, None)
    paths = context.graph.files.named("", path)
    if len(paths) > 1:
        raise ambiguous(path, paths)
    return _key_in_file(context, paths[0], what) if paths else None


def _key_in_file(context: Context, path: str, what: str | None) -> str | None:
    if not (source := _source(context, path)):
        raise NotFound(f"The index holds no text of {path}: it is skipped as {context.files.why_skipped(path)}.")
    if not source.pieces:
        raise NotFound(f"{path} is empty at {context.where}.")
    if what is None:
        return Piece("").def_key(path)
    if not (what.isascii() and what.isdigit()):
        sites = [site for site in context.graph.definitions(what) if site.path == path]
        if not sites and _LINES.fullmatch(what):
            raise BadInput(f"Name one line of {path}, for the symbol around it. `read` and `blame` take several.")
        return _only(what, sites).def_key if sites else None
    if not 1 <= int(what) < source.document.starts[-1]:
        raise NotFound(f"{path} has {source.document.starts[-1] - 1:,} lines at {context.where}.")
    return source.site_on(int(what)).def_key


def _only(name: str, sites: list[Site]) -> Site:
    def merit(site: Site) -> tuple[bool, ...]:
        return *by_weight(site)[:2], site.piece.symbol != name.replace("::", ".")

    best = min(map(merit, sites))
    likely = [site for site in sites if merit(site) == best]
    if len(likely) == 1:
        return likely[0]
    raise ambiguous(name, [_describe(site) for site in sorted(sites, key=merit)])


def _describe(site: Site) -> str:
    condition = f"  (if {site.piece.condition})" if site.piece.condition else ""
    return f"{site.path}:{site.name_line}  {site.piece.kind} {site.piece.symbol}{condition}"


def _key_in_history(context: Context, name: str) -> str:
    """For a name that the commit lacks: a symbol that had it earlier, later or on another branch."""
    path, what = parts.groups() if (parts := _IN_FILE.fullmatch(name)) else (None, name)
    change, dotted = symbol_changes.c, what.replace("::", ".")
    query = select(change.commit, change.def_key, change.path, change.kind, change.symbol).where(
        change.repo_id == context.repo.id,
        (change.symbol == dotted) | change.symbol.endswith(f".{dotted}", autoescape=True),
    )
    rows = list(context.db.execute(query))
    is_wanted = path_filter(path, {row.path for row in rows})
    rows = [row for row in rows if is_wanted(row.path)]
    rows = [row for row in rows if row.kind != "prototype"] or rows
    past, numbers = context.past(), context.ancestry.numbers
    rows = [row for row in rows if past[numbers[row.commit]]] or rows
    if not rows and _is_folder(context, name):
        raise NotFound(f"{name!r} is a folder of {context.repo.name}. Name a file or a symbol; `map` lists them.")
    if not rows:
        missing = f"{context.repo.name} has no symbol or file named {name!r} at {context.where}"
        sentences = f"{missing}, nor such a symbol in any other commit.", _why_unknown(context)
        raise NotFound(" ".join(filter(None, [*sentences, *_not_searched(context, name)])))
    newest_first = {row.def_key: row for row in sorted(rows, key=lambda row: -numbers[row.commit])}
    distinct = _one_key_per_symbol(context, list(newest_first), past)
    if len(distinct) > 1:
        found = (newest_first[key] for key in distinct)
        raise ambiguous(name, [f"{row.def_key}  {row.kind} {row.symbol}, in {row.path}" for row in found])
    return distinct[0]


def _is_folder(context: Context, name: str) -> bool:
    folder = posixpath.normpath(name)
    return folder == "." or any(path.startswith(f"{folder}/") for path in context.corpus.paths)


def _one_key_per_symbol(context: Context, keys: list[str], view: Commits) -> list[str]:
    lineages = lineages_of(context.db, context.ancestry, keys[: 10 * CANDIDATES_SHOWN])
    distinct, seen = [], set[Tenure]()
    for key in keys:
        if (tenure := lineages.holder(key, view)) not in seen:
            distinct.append(key)
            seen |= lineages.lineage(tenure)[0]
    return distinct


def ambiguous(name: str, candidates: Sequence[str]) -> Conflict:
    lines = [f"{name!r} could be any of {len(candidates):,}. Name one as its line here begins:"]
    lines += candidates[:CANDIDATES_SHOWN]
    if len(candidates) > CANDIDATES_SHOWN:
        lines.append(f"… and {len(candidates) - CANDIDATES_SHOWN:,} more")
    return Conflict("\n  ".join(lines))


def _not_searched(context: Context, name: str) -> list[str]:
    """A path can only be hidden by a submodule above it. A symbol can be in any file that was not split."""
    if "/" in name:
        return skipped_files(context.corpus, lambda path: name.startswith(f"{path}/"))
    return unsplit_holders(context.corpus, name) + skipped_files(
        context.corpus, lambda path: path not in context.submodules
    )


def _why_unknown(context: Context) -> str:
    if context.ancestry.pending.any():
        return "Its history is not fully indexed yet."
    return context.where_cut(context.past(all_branches=True)) or ""
