"""Which definitions a name means: by scope first, then by imports, and only then by the name alone."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from gyrus_retrieve.graph.dialects import Dialect
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.lexing import UNKNOWN, Import
from gyrus_retrieve.graph.sources import Site, Source
from gyrus_shared.source.pieces import Piece

# From the surest to a guess. "member" is a member of that name, on a value whose type is not known.
How = Literal["class", "qualifier", "file", "import", "folder", "name", "member"]

MAX_REEXPORTS = 6
_UNUSABLE = frozenset({"section", "test", "cell", "impl"})
_MEMBERS = frozenset({"method", "property"})


class Meaning(NamedTuple):
    targets: tuple[Site, ...]
    how: How
    ambiguous: bool  # the targets are different symbols, not the overloads or the prototype of one


Step = tuple[How, Sequence[Site]]


class Scopes:
    def __init__(self, definitions: Callable[[str], list[Site]], files: Files) -> None:
        self._definitions, self._files = definitions, files
        self._usable: dict[tuple[str | None, str], list[Site]] = {}
        self._private: dict[tuple[str | None, str], set[Site]] = {}

    def meaning(self, site: Site, qualifier: str, name: str, *, is_call: bool) -> Meaning | None:
        """None for a local variable, and for what comes from outside the repository."""
        assert site.source.lexer
        dialect = site.source.lexer.dialect
        if qualifier and dialect.addresses:
            steps = self._addressed(site.source, dialect, qualifier, name)
        elif qualifier:
            steps = self._qualified(site, dialect, qualifier, name, is_call)
        else:
            steps = self._bare(site, dialect, name, is_call)
        for how, found in steps:
            if found:
                targets = self._with_bodies(site.source, found)
                return Meaning(tuple(targets), how, len(_distinct(targets)) > 1)
        return None

    def files_of(self, source: Source, imported: Import) -> list[str]:
        """The file that an import names. A whole package is no file."""
        assert source.lexer
        dialect = source.lexer.dialect
        paths = self._files.module(source, _module_of(imported, dialect)) or self._files.module(source, imported.module)
        if "/" in dialect.module_files and len(paths) > 1:
            return sorted({site.path for site in self._imported(source, imported, 0)}) if imported.name else []
        return paths

    def _named(self, source: Source, name: str) -> list[Site]:
        key = source.family, name
        if key not in self._usable:
            found = [site for site in self._definitions(name) if site.source.family == source.family]
            self._usable[key] = [site for site in found if site.piece.kind not in _UNUSABLE]
        return self._usable[key]

    def _visible(self, source: Source, name: str) -> list[Site]:
        named, key = self._named(source, name), (source.family, name)
        if key not in self._private:
            self._private[key] = {site for site in named if site.is_private}
        if not (private := self._private[key]):
            return named
        included = self._files.included(source)
        return [site for site in named if site not in private or site.source.path in included]

    def _bare(self, site: Site, dialect: Dialect, name: str, is_call: bool) -> Iterator[Step]:
        source = site.source
        if (dialect.variables_hide_calls or not is_call) and name in source.local_names(site.place):
            return
        visible = self._visible(source, name)
        for scope in _enclosing(site, dialect):
            yield "class", _nearest(source, [found for found in visible if found.owner == scope])
        outermost = list(filter(_is_outermost, visible))
        yield "file", [found for found in outermost if found.source is source]
        if binding := source.bindings.get(name):
            yield "import", self._imported(source, binding, MAX_REEXPORTS)
            if dialect.family == "php":  # its namespaces need not match its folders
                yield "name", list(filter(_is_outermost, self._named(source, binding.name or "")))
            return
        if dialect.reach == "file":
            yield "import", self._exported(source, name, MAX_REEXPORTS)
            if is_call and not source.imports and name not in dialect.built_in:  # a script among other scripts
                yield "name", outermost
            return
        if outermost:
            yield "import", [found for found in outermost if found.path in self._files.included(source)]
        yield "folder", [found for found in outermost if found.source.folder == source.folder]
        if dialect.reach == "everywhere":
            yield "name", outermost
            if dialect.implicit_receiver:  # inherited, or from a namespace that was opened
                inherits = is_call and bool(site.owner)
                yield "name", [found for found in visible if inherits or found.piece.kind not in _MEMBERS]

    def _addressed(self, source: Source, dialect: Dialect, qualifier: str, name: str) -> Iterator[Step]:
        beside = [found for found in self._named(source, name) if found.source.folder == source.folder]
        for pattern, owner in dialect.addresses:
            if address := re.fullmatch(pattern, qualifier):
                yield "qualifier", [found for found in beside if found.owner == address.expand(owner)]

    def _qualified(self, site: Site, dialect: Dialect, qualifier: str, name: str, is_call: bool) -> Iterator[Step]:
        source, first, last = site.source, qualifier.partition(".")[0], qualifier.rpartition(".")[2]
        visible = self._visible(source, name)
        members = [found for found in visible if found.owner]

        def members_of(owner: str) -> list[Site]:
            return _nearest(source, [found for found in members if f".{found.owner}".endswith(f".{owner}")])

        if qualifier in dialect.receivers:
            yield "class", members_of(site.owner or site.piece.symbol)
        binding = source.bindings.get(qualifier) or source.bindings.get(first)
        if binding and first not in source.local_names(site.place):
            if binding.alias == qualifier:
                yield "import", self._from_module(source, _module_of(binding, dialect), name, MAX_REEXPORTS)
                owners = self._imported(source, binding, MAX_REEXPORTS)
                yield "import", [m for m in members for o in owners if m.owner == o.piece.symbol and _beside(m, o)]
            if not any(self._files.module(source, m) for m in (binding.module, _module_of(binding, dialect))):
                return  # a library's
        if last != UNKNOWN:
            yield "qualifier", members_of(last)
            if "::" in dialect.access and dialect.reach == "file":  # a path of modules needs no import
                yield "qualifier", self._from_module(source, qualifier.replace(".", "::"), name, MAX_REEXPORTS)
            for declared in _types_of(site, last) if members else ():
                yield "qualifier", members_of(declared)
        if is_call or dialect.has_getters:  # otherwise it is a field, and most fields are no symbols
            methods = [found for found in members if found.piece.kind in _MEMBERS]
            if dialect.has_extensions and (extensions := list(filter(_is_extension, visible))):
                if imported := source.bindings.get(name):
                    yield "import", list(filter(_is_extension, self._imported(source, imported, 0)))
                methods += _nearest(source, extensions)
            yield "member", [found for found in methods if source.is_test or not found.source.is_test]

    def _imported(self, source: Source, binding: Import, hops: int) -> list[Site]:
        return self._from_module(source, binding.module, binding.name or binding.alias, hops)

    def _from_module(self, source: Source, module: str, name: str, hops: int) -> list[Site]:
        if source.family == "php":
            namespace = module.replace("\\", ".")
            if declared := [found for found in self._named(source, name) if found.owner == namespace]:
                return declared
        paths = self._files.module(source, module)
        defined = [found for found in self._named(source, name) if found.path in paths]
        stem = re.split(r"\W", module)[-1]  # a class that is named like its file can stand for it
        if found := list(filter(_is_outermost, defined)) or [site for site in defined if site.owner == stem]:
            return found
        if not (source.lexer and source.lexer.dialect.reach == "file"):
            return []
        return [site for path in paths for site in self._exported(self._files.sources[path], name, hops - 1)]

    def _exported(self, source: Source, name: str, hops: int) -> list[Site]:
        """What a file passes on from the modules that it imports."""
        if hops <= 0:
            return []
        if binding := source.bindings.get(name):
            return self._imported(source, binding, hops)
        named = [site for site in self._named(source, name) if not site.owner]
        return [site for site in named if site.path in self._files.included(source)]

    def _with_bodies(self, source: Source, found: Sequence[Site]) -> Sequence[Site]:
        """A declaration stands for the definition that a linker would find."""
        if not all(map(_is_declaration, found)):
            return found
        symbols = {site.piece.symbol for site in found}
        bodies = [site for site in self._visible(source, found[0].name) if site.piece.symbol in symbols]
        bodies = [site for site in bodies if not _is_declaration(site)]
        return [*(_nearest(source, bodies) if source.family == "c" else []), *found]


def _is_outermost(site: Site) -> bool:
    """PHP's namespaces do not count as owners, since what is in them is imported file by file."""
    if site.source.family != "php":
        return not site.owner
    in_namespace = Piece("", site.owner, "module").def_key(site.path) in site.source.keys
    return site.piece.kind != "module" and (in_namespace or not site.owner)


def _is_extension(site: Site) -> bool:
    return not site.owner and site.source.code.endswith(".", 0, site.named_at)


def _is_declaration(site: Site) -> bool:
    kind, text = site.piece.kind, site.piece.text
    return kind == "prototype" or (kind == "variable" and site.source.family == "c" and "extern " in text)


def _distinct(sites: Sequence[Site]) -> set[tuple[str, str]]:
    bodies = {(site.path, site.piece.symbol) for site in sites if not _is_declaration(site)}
    return bodies or {("", site.piece.symbol) for site in sites}


def _enclosing(site: Site, dialect: Dialect) -> Iterator[str]:
    """The classes and namespaces whose members need no qualifier here, innermost first."""
    scope, needs_receiver = site.piece.symbol, site.piece.kind in _MEMBERS or dialect.family in ("go", "shell")
    while scope:
        yield scope
        scope = scope.rpartition(".")[0] if dialect.implicit_receiver or not needs_receiver else ""


def _nearest(source: Source, sites: list[Site]) -> list[Site]:
    tests: list[Callable[[Site], bool]] = [lambda s: s.source is source, lambda s: s.source.folder == source.folder]
    return next((found for test in tests if (found := list(filter(test, sites)))), sites)


def _beside(member: Site, owner: Site) -> bool:
    return member.source is owner.source or (member.source.family == "rust")


def _module_of(binding: Import, dialect: Dialect) -> str:
    """The import, read as a module: `from a import b` may name the module `a.b`."""
    if binding.name in (None, "*") or dialect.module_separator == "/":
        return binding.module
    return f"{binding.module}{'' if binding.module.endswith('.') else dialect.module_separator}{binding.name}"


def _types_of(site: Site, variable: str) -> Iterator[str]:
    """Names beside a variable in its function, as in `x = new T`, `x: T`, `x *T` or `T *x`: perhaps its type."""
    start, end = site.source.offsets[site.place : site.place + 2]
    code = site.source.code[start:end]
    for found in re.finditer(rf"{re.escape(variable)}\b", code):
        before, after = code[max(0, found.start() - 80) : found.start()], code[found.end() : found.end() + 80]
        if before[-1:].isalnum() or before.endswith("_"):
            continue
        if following := re.match(r"[ :=*&]+(?:new |mut )?(?:[a-z]\w*\.)?(?:New)?(\w+)", after):
            yield following[1]
        if leading := re.match(r"[ *&]+(\w+)", before[::-1]):
            yield leading[1][::-1]
