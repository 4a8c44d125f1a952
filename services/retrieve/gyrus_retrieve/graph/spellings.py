"""The names under which a definition may be used: its own, and those that exports and aliases give it."""

import posixpath
from collections.abc import Sequence

from gyrus_retrieve.graph.edges import Edges
from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import Declaration, Form, Value, declarations_at, declarations_by
from gyrus_shared.source.facts import DEFAULT_EXPORT, WHOLE_EXPORT, Key, module_spelling

MAX_SPELLINGS = 50


class Spellings:
    def __init__(self, edges: Edges, files: Files) -> None:
        self._edges, self._files = edges, files

    def of(self, declarations: Sequence[Declaration]) -> list[str]:
        wanted = set(declarations)
        names = list(dict.fromkeys(name for each in declarations for name in self._own(each)))
        families = dict.fromkeys(each.source.family for each in declarations)
        for name in names:
            for alias in (
                each for family in families for each in declarations_by(self._files.sources, Key.RENAMES, name, family)
            ):
                new = [each for each in self._own(alias) if each not in names]
                is_ours = new and not wanted.isdisjoint(self._edges.behind(Value(Form.DECLARED, alias), is_called=True))
                if is_ours and len(names) < MAX_SPELLINGS:
                    names += new
        return names

    def of_anonymous(self, anonymous: Declaration) -> list[str]:
        """A class or a type without a name goes by that of the symbol around it."""
        site = anonymous.source.site_on(anonymous.definition.line)
        return self.of(declarations_at(site))

    def _own(self, declaration: Declaration) -> list[str]:
        name = declaration.definition.name
        if name in (DEFAULT_EXPORT, WHOLE_EXPORT) and declaration.source.family == "javascript":
            return self._as_module(declaration.source)
        return [name] if name else []

    def _as_module(self, source: Source) -> list[str]:
        modules = [source.path]
        if posixpath.basename(source.path).startswith("index."):
            modules += [".", ".."]
        if package := self._files.manifests.package_around(source.folder, "package.json"):
            modules += [package, ".."]
        return list(dict.fromkeys(map(module_spelling, modules)))
