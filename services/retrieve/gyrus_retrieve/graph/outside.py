"""Joins the graphs of two repositories: a name that one imports from a package is resolved in the one that has it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from gyrus_retrieve.graph.edges import Edge, Edges, How
from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.manifests import folders_above
from gyrus_retrieve.graph.sources import Site, Source
from gyrus_retrieve.graph.spellings import Spellings
from gyrus_retrieve.graph.values import Declaration, Form, Value, Values, declarations_at, declarations_by
from gyrus_shared.source.facts import CLASSES, REFERENCE, Key, Op, Use

_PYTHON_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_SUBPATH = re.compile(r"(?:/[^.]*(?:\.[cm]?js\b)?)?")


class Publisher:
    """A repository's graph, as those that import its packages see it."""

    def __init__(self, files: Files, evaluator: Evaluator, edges: Edges, spellings: Spellings) -> None:
        self._files, self._evaluator, self._edges, self._spellings = files, evaluator, edges, spellings

    def spellings(self, site: Site) -> list[str]:
        """A constructor is spelled like its class."""
        own = declarations_at(site)
        return self._spellings.of(self.holders(own) if _is_constructor(site) else own)

    def holders(self, members: Sequence[Declaration]) -> list[Declaration]:
        return [holder for each in members for holder in self._evaluator.members.holders(each)]

    def meant(self, outside: Value, near: Source, mount: str, *, is_called: bool) -> list[Declaration]:
        """What an outside name of another repository is here. `mount` is where that has this one as a submodule."""
        found, path = self._start(outside, near, mount)
        evaluator = self._evaluator
        for name in filter(None, path.split(".")):
            # The other repository cannot tell `New().Get` from a member of a type named `New`.
            owners = evaluator.held(found)
            results = evaluator.calls.outcome(tuple(each for each in owners if each.form == Form.FUNCTION), near, ())
            found = evaluator.members.of_any(results or owners, name, near)
        meant = [each for meaning in found for each in self._edges.behind(meaning, is_called=is_called)]
        made = (Value(Form.TYPE, each) for each in meant if is_called and each.definition.kind in CLASSES)
        constructors = [each.declaration for value in made for each in evaluator.calls.constructors(value)]
        return [*meant, *filter(None, constructors)]

    def has(self, outside: Value, near: Source, mount: str) -> bool:
        """Whether an import of another repository leads here."""
        start, path = self._start(outside, near, mount)
        if near.dialect.reach == "namespace":
            return bool(
                self.meant(outside, near, mount, is_called=False) or self._files.sources.paths_with(Key.OPENS, path)
            )
        return any(not each.is_outside for each in start)

    def _start(self, outside: Value, near: Source, mount: str) -> tuple[Values, str]:
        """The module or namespace that the name begins with, and the rest of it."""
        name, package, manifests = outside.name, outside.package, self._files.manifests
        if near.dialect.reach == "namespace":  # a qualified name says whose it is
            return (Value(Form.NAMESPACE, package=near.family),) if "." in name else (), name
        if not (package and name.startswith(package)):
            return (), ""
        if near.family == "python":
            inside = name.removeprefix(mount.replace("/", "."))
            package, name = inside.partition(".")[0], inside
            projects = (posixpath.join(each, file) for each in folders_above(near.folder) for file in _PYTHON_MANIFESTS)
            is_published = bool(mount) or any(path in self._files.sources for path in projects)
        elif near.family == "javascript":
            is_published = bool(manifests.folders_publishing(package, "package.json"))
            package += subpath[0] if (subpath := _SUBPATH.match(name, len(package))) else ""
        else:
            is_published = bool(
                manifests.package_around(near.folder, "go.mod" if near.family == "go" else "Cargo.toml")
            )
        return self._evaluator.names.imported(near, package) if is_published else (), name.removeprefix(package)


class Importer:
    """A repository's graph, as it uses the definitions of another."""

    def __init__(self, files: Files, evaluator: Evaluator, edges: Edges) -> None:
        self._sources, self._evaluator, self._edges = files.sources, evaluator, edges

    def users(self, publisher: Publisher, site: Site, spellings: Sequence[str], mount: str = "") -> Iterator[Edge]:
        """The edges into a definition of the publisher, resolved or possible."""
        for name in spellings:
            for source in self._sources.having(Key.USES, name, site.source.family):
                uses = source.facts.uses_of(Key.USES, name)
                yield from filter(None, (self._edge(publisher, site, source, use, mount) for use in uses))

    def _edge(self, publisher: Publisher, site: Site, source: Source, use: Use, mount: str) -> Edge | None:
        is_called, wanted = use.arguments != REFERENCE, set(declarations_at(site))
        outside = [each for each in self._evaluator.values(source, use.expression) if each.is_outside]
        meant = (publisher.meant(each, site.source, mount, is_called=is_called) for each in outside)
        meaning = self._edges.meaning(source, use)
        how: How
        if any(map(wanted.intersection, meant)):
            how = "import"
        elif source.facts.expressions[use.expression][0] == Op.MEMBER and site.owner:
            is_untyped = meaning.is_unknown or any(each.name.startswith("result.") for each in outside)
            if not (is_called and is_untyped and self._imports_from(publisher, site.source, source, mount)):
                return None
            how = "member"
        else:
            # C has no packages: any public function may be linked in. A submodule may be reached by any path.
            is_linked = site.source.dialect.headers and any(not each.definition.is_private for each in wanted)
            is_only_declared = meaning.declarations and all(each.is_prototype for each in meaning.declarations)
            may_reach = is_linked or (mount and not site.source.dialect.headers)
            if site.owner or not (may_reach and (meaning.is_unknown or is_only_declared)):
                return None
            how = "name"
        return Edge(source.site_on(use.line), use.line, "call" if is_called else "reference", (site,), how)

    def _imports_from(self, publisher: Publisher, near: Source, source: Source, mount: str) -> bool:
        values = (value for _, imported in source.facts.imports for value in self._evaluator.values(source, imported))
        return any(publisher.has(value, near, mount) for value in values if value.is_outside)

    def implementations(self, publisher: Publisher, site: Site, mount: str = "") -> Iterator[Site]:
        """The subtypes of a type of the publisher, or their overrides of its member."""
        own = declarations_at(site)
        types = [each for each in own if each.definition.kind in CLASSES]
        for base in types or publisher.holders(own):
            for heir in declarations_by(self._sources, Key.INHERITS, base.definition.name, site.source.family):
                outside = (each for each in self._evaluator.members.own_bases(heir) if each.is_outside)
                if any(base in publisher.meant(each, site.source, mount, is_called=False) for each in outside):
                    yield from filter(None, (each.site for each in ([heir] if types else heir.members(site.name))))


def _is_constructor(site: Site) -> bool:
    return bool(site.owner) and site.name in site.source.dialect.constructors
