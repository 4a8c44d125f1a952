"""C's rules for a global name: it is declared in what the file includes, and a function's body may be anywhere."""

import posixpath
from collections.abc import Iterator

from gyrus_retrieve.graph.files import Files
from gyrus_retrieve.graph.sources import Source
from gyrus_retrieve.graph.values import Declaration, Form, Values, declarations_by, declared
from gyrus_shared.source.facts import FILE, Key, Kind

MAX_INCLUDERS = 8

_LINKED = frozenset({Kind.FUNCTION, Kind.VARIABLE})


class Linker:
    def __init__(self, files: Files) -> None:
        self._files, self._sources = files, files.sources

    def linked(self, source: Source, name: str, public: list[Declaration], own: list[Declaration]) -> Values:
        """`public` has the name's definitions in every file, and `own` those in `source`."""
        bodies = [each for each in public if not each.is_prototype]
        is_linked = all(each.definition.kind in _LINKED for each in public)
        if is_linked and _in_one_file(bodies) and not self._sources.paths_with(Key.HIDES, name):
            is_shim = not own and public == bodies and any(self._may_be_shim(each, source) for each in bodies)
            return declared(public, Form.GUESSED if is_shim else Form.DECLARED)
        included = self._files.included(source)
        hidden = declarations_by(self._sources, Key.HIDES, name, source.family, included.__contains__)
        seen = list(dict.fromkeys([*own, *hidden, *(each for each in public if each.source.path in included)]))
        if seen:
            return self._with_bodies(source, seen, [each for each in bodies if each not in seen])
        if not public:
            return declared(self._hidden_in_includers(source, name), Form.GUESSED)
        near = bodies if _in_one_file(bodies) else [each for each in bodies if each.source.folder == source.folder]
        # A header may rely on what its includers have included before it.
        is_sure = near and _in_one_file(near) and (is_linked or source.path.endswith(source.dialect.headers))
        return declared(near) if is_sure else declared(public, Form.GUESSED)

    def _with_bodies(self, source: Source, seen: list[Declaration], elsewhere: list[Declaration]) -> Values:
        """A macro of the same name, for another platform or to rename it, does not stand in for a prototype's body."""
        prototypes = {each.source.path for each in seen if each.is_prototype}
        has_body = any(each.definition.kind in _LINKED and not each.is_prototype for each in seen)
        if not prototypes or (has_body and source.document.language != "cpp"):  # where others may be overloads
            return declared(seen)
        bodies = [each for each in elsewhere if each.definition.kind in _LINKED]
        if _in_one_file(bodies) and not has_body:
            return declared([*seen, *bodies])
        # Bodies under the same prototype are one function, for different platforms.
        promised = [each for each in bodies if not prototypes.isdisjoint(self._files.included(each.source))]
        near = [each for each in bodies if each.source.folder == source.folder]
        if promised or has_body or (near and _in_one_file(near)):
            return declared([*seen, *(promised if promised or has_body else near)])
        return declared([*seen, *bodies], Form.GUESSED)

    def _may_be_shim(self, body: Declaration, user: Source) -> bool:
        """What no header of ours declares may be a library's function, of which this is a fallback or a mock."""
        site = body.site
        if site is None or not (site.piece.condition or site.source.is_test):
            return False
        return bool(user.facts.definitions[FILE].bases) and site.path not in self._files.included(user)

    def _hidden_in_includers(self, source: Source, name: str) -> Iterator[Declaration]:
        """A file that is itself included sees what its includers have."""
        stem = posixpath.basename(source.path).partition(".")[0]
        for path in self._sources.paths_with(Key.IMPORTS, stem)[:MAX_INCLUDERS]:
            if source.path in (included := self._files.included(self._sources[path])):
                yield from declarations_by(self._sources, Key.HIDES, name, source.family, included.__contains__)


def _in_one_file(declarations: list[Declaration]) -> bool:
    return len({each.source for each in declarations}) <= 1
