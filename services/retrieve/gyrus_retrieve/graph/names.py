"""What a name means: in the scopes around it, in a module, or in a namespace."""

import posixpath
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from gyrus_retrieve.graph.files import Files, nearest
from gyrus_retrieve.graph.linking import Linker
from gyrus_retrieve.graph.manifests import folders_above, package_of
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import (
    Declaration,
    Form,
    Value,
    Values,
    declarations_at,
    declarations_by,
    declarations_in,
    declared,
    distinct,
    whole_export,
)
from gyrus_shared.source.facts import DEFAULT_EXPORT, FILE, WHOLE_EXPORT, Key, Kind, Op, dotted

if TYPE_CHECKING:
    from gyrus_retrieve.graph.evaluation import Evaluator

_GO_TEST_PACKAGE = re.compile(r"(?m)^package \w+_test\b")
_RUST_PRELUDE = frozenset({"Some", "None", "Ok", "Err", "std", "core", "alloc"})


class Names:
    def __init__(self, evaluator: "Evaluator", files: Files) -> None:
        self._evaluator, self._files, self._sources = evaluator, files, files.sources
        self._linker = Linker(files)
        self._definers: dict[tuple[str, str], list[Declaration]] = {}

    def in_scope(self, scope: Declaration, name: str, count: int | None = None) -> Values:
        """Outwards from a class or a module. What none of them has comes from the language or a library."""
        source = scope.source
        if source.family == "rust" and (found := self._rust_path(scope, name)):
            return found
        scopes = list(_outwards(scope))
        for each in scopes:
            if found := self._in_one_scope(each, name, count):
                return found
        for each in scopes if source.dialect.reach != "file" else ():
            if each.definition.kind == Kind.MODULE and (found := self._opened(each, name)):
                return found
        outside = Value(Form.OUTSIDE, name=name, package=name if source.family == "rust" else "")
        return self._last_resort(source, name) or (outside,)

    def _last_resort(self, source: Source, name: str) -> Values:
        if (
            source.family == "rust" and name not in _RUST_PRELUDE
        ):  # a crate of the workspace, or a macro, which needs no path
            return _modules(self._files.module(source, name)) or self.in_namespace("", name, source)
        if source.family == "javascript":  # a global of a `.d.ts` file
            return declared(declarations_by(self._sources, Key.DEFINES, name, source.family))
        if source.family == "csharp":
            for home in self._sources.having(Key.OPENS, WHOLE_EXPORT, source.family):
                usings = self._evaluator.held(declared(declarations_in(home, Key.EXPORTS, WHOLE_EXPORT)))
                if found := _ours(self._evaluator.members.of_any(usings, name, source)):
                    return found
        if source.dialect.reach == "namespace" and source.dialect.guesses_names and name[:1].isupper():
            # A class may be in scope in a way that the file does not show, so calls on it stay possible.
            classes = (
                site
                for site in self._sources.named(name)
                if site.source.family == source.family and site.kind == "class"
            )
            return declared((each for site in classes for each in declarations_at(site)), Form.GUESSED)
        return ()

    def _in_one_scope(self, scope: Declaration, name: str, count: int | None) -> Values:
        source, dialect = scope.source, scope.source.dialect
        if scope.definition.kind != Kind.MODULE:
            if not dialect.implicit_receiver:
                return ()
            found = self._evaluator.members.of_any((Value(Form.PARAMETER, scope),), name, source, count)
            # Inside a class, its own name is not that of its constructor.
            return tuple(each for each in found if not each.is_outside and not _is_constructor(each, name))
        if dialect.reach == "file":
            return declared(scope.members(name)) or (self._opened(scope, name) if source.family != "javascript" else ())
        if imported := [each for each in scope.members(name) if each.definition.kind == Kind.IMPORT]:
            return declared(imported)
        namespace = source.facts.qualified(scope.number)
        while True:
            if found := self.in_namespace(namespace, name, source):
                return found
            # Java's packages do not nest, and Go's are folders.
            if scope.number == FILE or "." not in namespace or source.family in ("jvm", "php", "elixir"):
                return ()
            namespace = namespace.rpartition(".")[0]

    def _opened(self, module: Declaration, name: str) -> Values:
        """Among the names that a module takes in wholesale."""
        source = module.source
        for base in module.definition.bases:
            if source.facts.expressions[base][0] == Op.IMPORT and source.dialect.reach == "namespace":
                continue  # an include, whose names are global anyway
            for opened in self._evaluator.values(source, base):
                if not opened.is_outside and (found := _ours(self._evaluator.members.of(opened, name, source))):
                    return found
        return ()

    def _rust_path(self, scope: Declaration, name: str) -> Values:
        if name not in ("self", "super", "crate"):
            return ()
        modules = [each for each in _outwards(scope) if each.definition.kind == Kind.MODULE]
        if name == "self" or (name == "super" and len(modules) > 1):
            return (Value(Form.MODULE, modules[name == "super"]),)
        return _modules(self._files.module(scope.source, name))

    def imported(self, source: Source, module: str) -> Values:
        if source.family == "go":
            if (folder := self._files.package(module)) is not None:
                return (Value(Form.NAMESPACE, name=folder, package="go"),)
        elif found := self._files.module(source, module):
            return _modules(found)
        elif source.family == "javascript" and self._files.may_have(source, module):
            return ()
        package = {"python": module.partition(".")[0], "javascript": package_of(module)}.get(source.family, module)
        return (Value(Form.OUTSIDE, name=module, package="" if module.startswith(".") else package),)

    def in_module(self, module: Declaration, name: str) -> Values:
        source, evaluator = module.source, self._evaluator
        has_exports = module.number == FILE
        if has_exports and (exported := declarations_in(source, Key.EXPORTS, name)):
            return declared(exported)
        whole = whole_export(Value(Form.MODULE, module)) if has_exports else ()
        if source.family == "rust" and name == "super":
            return self._rust_path(module, name)
        own = declared(module.members(name))
        if source.family == "python" and source.path.endswith("__init__.py"):
            # In `from . import name`, the package's own binding of that name is this very import.
            submodule = _modules(self._files.module(source, f".{name}"))
            if submodule and all(self._is_sibling_import(each, name) for each in module.members(name)):
                return submodule
        if own and not whole:
            # A script's import is mostly for its own use, and hides nothing that it exports from elsewhere.
            is_private = source.family == "javascript" and module.members(name)[0].definition.kind == Kind.IMPORT
            return (self._opened(module, name) if is_private else ()) or own
        if whole:
            return (
                whole
                if name == DEFAULT_EXPORT
                else evaluator.members.of_any(evaluator.held(whole), name, source) or own
            )
        if name == DEFAULT_EXPORT:
            return (Value(Form.MODULE, module),)
        found = self._opened(module, name)
        if found or source.family != "rust":
            return found
        # A macro may have declared the module.
        return _modules(self._files.module(source, f"./{name}")) or self.in_namespace("", name, source)

    def _is_sibling_import(self, binding: Declaration, name: str) -> bool:
        expressions = binding.source.facts.expressions
        op, *operands = expressions[binding.definition.value]
        if op != Op.MEMBER or operands[1] != name or expressions[operands[0]][0] != Op.IMPORT:
            return False
        return self._files.module(binding.source, expressions[operands[0]][1]) == [binding.source]

    def in_folder_package(self, package: Value, name: str, source: Source) -> Values:
        """A Python package needs no `__init__.py`, so what seemed to be outside may hold a module of ours."""
        module = f"{package.name}{'' if package.name.endswith('.') else '.'}{name}"
        return _modules(self._files.module(source, module)) if package.package or module.startswith(".") else ()

    def in_namespace(self, namespace: str, name: str, source: Source) -> Values:
        """As seen from `source`."""
        qualified, dialect = dotted(namespace, name), source.dialect
        own = declarations_in(source, Key.DEFINES, qualified) + declarations_in(source, Key.HIDES, qualified)
        may_be_overloaded = dialect.headers and source.document.language == "cpp"
        if any(not each.is_prototype and not (may_be_overloaded and each.is_function) for each in own):
            return declared(own)
        found = self.defining(qualified, source)
        if dialect.family == "go" and len(found) > 1:
            found = _in_go_package(found, source, is_own=namespace == source.folder) or found
        if dialect.headers:
            linked = self._linker.linked(source, qualified, found, own)
            # An error of the grammar can make a namespace's name seem to be declared as something else.
            return (*self._inner(qualified, source), *linked) or self._behind_macro(namespace, name, source)
        if (
            dialect.reach == "folder"
            or all(each.definition.kind == Kind.FUNCTION for each in found) * dialect.has_overloads
        ):
            return declared(found) or self._inner(qualified, source)
        return self._likeliest(source, found) or self._inner(qualified, source)

    def defining(self, qualified: str, source: Source) -> list[Declaration]:
        if (source.family, qualified) not in self._definers:
            self._definers[source.family, qualified] = declarations_by(
                self._sources, Key.DEFINES, qualified, source.family
            )
        return self._definers[source.family, qualified]

    def _inner(self, qualified: str, source: Source) -> Values:
        has_namespaces = source.dialect.reach == "namespace"
        if has_namespaces and any(self._sources.having(Key.OPENS, qualified, source.family)):
            return (Value(Form.NAMESPACE, name=qualified, package=source.family),)
        return ()

    def _behind_macro(self, namespace: str, name: str, source: Source) -> Values:
        outermost, _, rest = (namespace or name).partition(".")
        if not self._sources.paths_with(Key.OPENS_BY_MACRO, outermost):
            return ()
        return self.in_namespace(rest, name, source) if namespace else (Value(Form.NAMESPACE, name=name, package="c"),)

    def _likeliest(self, source: Source, found: list[Declaration]) -> Values:
        paths = list(dict.fromkeys(each.source.path for each in found))
        is_one_class = source.dialect.open_classes and all(each.definition.members is not None for each in found)
        if len(paths) > 1 and not is_one_class:
            included = self._files.included(source)
            paths = [path for path in paths if path in included] or nearest(source.folder, paths)
        form = Form.DECLARED if len(paths) == 1 or is_one_class else Form.GUESSED
        return declared((each for each in found if each.source.path in paths), form)

    def fixture(self, user: Declaration, name: str) -> list[Declaration]:
        """pytest's rule: the nearest of that name in the class, the module, or a `conftest.py` above."""
        source = user.source
        conftests = (self._sources.get(posixpath.join(each, "conftest.py")) for each in folders_above(source.folder))
        for scope in (*_outwards(user.parent), *(Declaration(each, FILE) for each in conftests if each)):
            if found := [each for each in scope.members(name) if each.definition.kind == Kind.FIXTURE and each != user]:
                return found
        plugins = self.defining(name, source)
        return plugins if len(plugins) == 1 and not plugins[0].source.is_test else []


def _outwards(scope: Declaration) -> Iterator[Declaration]:
    while scope.number != FILE:
        yield scope
        scope = scope.parent
    yield scope


def _in_go_package(found: list[Declaration], source: Source, *, is_own: bool) -> list[Declaration]:
    """A folder may hold a second package, of tests, whose name ends with `_test`."""

    def is_outer_test(file: Source) -> bool:
        return file.path.endswith("_test.go") and bool(_GO_TEST_PACKAGE.search(file.text))

    return [each for each in found if is_outer_test(each.source) == (is_own and is_outer_test(source))]


def _ours(values: Values) -> Values:
    return tuple(each for each in values if not each.is_outside)


def _modules(sources: list[Source]) -> Values:
    return distinct(Value(Form.MODULE, Declaration(source, FILE)) for source in sources)


def _is_constructor(member: Value, name: str) -> bool:
    found = member.declaration
    return found is not None and found.definition.kind == Kind.FUNCTION and found.parent.definition.name == name
