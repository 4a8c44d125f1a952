"""The declarations of the changed files, before and after."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gyrus_retrieve.graph import Graph, Source
from gyrus_retrieve.graph.values import Declaration
from gyrus_shared.messages.findings import Found
from gyrus_shared.source.facts import FILE, Key, Kind, dotted

_NAMING_A_LITERAL = frozenset({"constant", "variable", "type"})


class SymbolAddress(NamedTuple):
    path: str
    holder: str  # the qualified name of the class or namespace around it
    name: str

    @classmethod
    def of(cls, declaration: Declaration) -> "SymbolAddress":
        return cls(declaration.source.path, holder_name(declaration.parent), declaration.definition.name)


class Broken(NamedTuple):
    """A line that the change has made wrong."""

    rule: str
    path: str
    line: int
    message: str
    cause: Declaration  # what was changed, or removed


class Comparison:
    def __init__(self, before: Graph, after: Graph, paths: Sequence[str]) -> None:
        self.before, self.after = before, after
        # A file that is there but was not read, as for its size, may still define anything.
        self.paths = [path for path in paths if path in after.sources or after.corpus.file(path) is None]
        self.old, self.new = _declared(before, self.paths), _declared(after, self.paths)
        self.gone = {address: found for address, found in self.old.items() if address not in self.new}
        self._moved = {(_last(address.holder), address.name): found for address, found in self.gone.items()}

    def earlier(self, declaration: Declaration) -> list[Declaration]:
        """It and its overloads before the change, perhaps in another file. Empty if it is new."""
        address = SymbolAddress.of(declaration)
        if address not in self.new:
            return declaration.parent.members(address.name)
        found = self.old.get(address) or self._moved.get((_last(address.holder), address.name), [])
        return [each for each in found if each.source.family == declaration.source.family]

    def earlier_scope(self, scope: Declaration) -> Declaration | None:
        """A module or a class, in the same file before the change."""
        if not (source := self.before.sources.get(scope.source.path)):
            return None
        same = (each for each in _holders(source) if holder_name(each) == holder_name(scope))
        return Declaration(source, FILE) if scope.number == FILE else next(same, None)


def found_of(broken: Broken) -> Found:
    source, line = broken.cause.source, broken.cause.definition.line
    key = source.site_on(line).def_key if source.pieces and line else None
    return Found(
        rule=broken.rule,
        file=broken.path,
        line=broken.line,
        message=broken.message,
        changed_file=source.path,
        changed_key=key,
    )


def holder_name(holder: Declaration) -> str:
    """Qualified. A script's literal goes by the constant or the type that it is written in, and another has no name."""
    if holder.definition.name or holder.number == FILE:
        return holder.source.facts.qualified(holder.number)
    site = holder.source.site_on(holder.definition.line)
    return site.symbol if holder.source.family == "javascript" and site.kind in _NAMING_A_LITERAL else ""


def title_of(declaration: Declaration) -> str:
    """As a message names it."""
    holder = "" if declaration.parent.definition.kind == Kind.MODULE else _last(holder_name(declaration.parent))
    return f"`{dotted(holder, declaration.definition.name)}`"


def _declared(graph: Graph, paths: Iterable[str]) -> dict[SymbolAddress, list[Declaration]]:
    found = defaultdict[SymbolAddress, list[Declaration]](list)
    for source in (each for each in map(graph.sources.get, paths) if each and each.family):
        for holder in _holders(source):
            for name in holder.definition.members or ():
                found[SymbolAddress(source.path, holder_name(holder), name)] += holder.members(name)
        for key in (key for key in source.facts.index if key.startswith(Key.EXPORTS)):
            exported = [Declaration(source, number) for number in source.facts.index[key]]
            found.setdefault(SymbolAddress(source.path, "", key.removeprefix(Key.EXPORTS)), exported)
    return {address: declarations for address, declarations in found.items() if declarations and address.name}


def _holders(source: Source) -> Iterator[Declaration]:
    for number, definition in enumerate(source.facts.definitions):
        if number == FILE or (definition.members is not None and holder_name(Declaration(source, number))):
            yield Declaration(source, number)


def _last(qualified: str) -> str:
    return qualified.rpartition(".")[2]
