"""What runs although no line calls it: a test's fixtures, and the methods that the language or a library calls."""

import re
from collections.abc import Iterator

from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.graph.values import Declaration, Form, Value, declarations_at
from gyrus_shared.source.facts import FILE, FUNCTIONS, Kind

_AUTOUSE = re.compile(r"\bautouse\s*=\s*True\b")
_SPECIAL = re.compile(r"__\w+|operator\W.*|~\w+|\[Symbol\W.*")
# Bases that only declare something, and call no method of their subclasses.
_INERT_BASES = frozenset({"object", "Object", "Generic", "Protocol", "ABC"})


class Implicit:
    def __init__(self, evaluator: Evaluator, sources: Sources) -> None:
        self._evaluator, self._sources = evaluator, sources

    def is_fixture(self, site: Site) -> bool:
        return any(each.definition.kind == Kind.FIXTURE for each in declarations_at(site))

    def is_automatic(self, fixture: Site) -> bool:
        """Whether every test that can see it gets it."""
        return _AUTOUSE.search(fixture.piece.text) is not None

    def requests(self, fixture: Site, source: Source) -> Iterator[int]:
        """The lines of a file that ask for a fixture, by a parameter or by its name in quotes."""
        own, name = set(declarations_at(fixture)), fixture.name
        for number, definition in enumerate(source.facts.definitions):
            is_named = definition.kind == Kind.PARAMETER and definition.name == name
            if is_named and own.intersection(self._evaluator.names.fixture(Declaration(source, number).parent, name)):
                yield definition.line
        quoted = re.compile(rf"""(?:usefixtures|getfixturevalue)\([^()]{{0,500}}["']{re.escape(name)}["']""")
        for found in quoted.finditer(source.text):
            line = source.line_at(found.start())
            user = next(iter(declarations_at(source.site_on(line))), Declaration(source, FILE))
            if not own.isdisjoint(self._evaluator.names.fixture(user, name)):
                yield line

    def classes_run_through(self, method: Site) -> list[Site]:
        """Its classes, if the language may call it, or a library whose class they extend."""
        members, found = self._evaluator.members, []
        for declaration in declarations_at(method):
            name, dialect = declaration.definition.name, declaration.source.dialect
            if declaration.definition.kind not in FUNCTIONS or name in dialect.constructors:
                continue
            is_special = name == dialect.call_method or (_SPECIAL.fullmatch(name) and self._is_reserved(declaration))
            for holder in members.holders(declaration):
                ancestors = members.lineage(Value(Form.INSTANCE, holder))
                is_extension = any(each.is_outside and each.last_name not in _INERT_BASES for each in ancestors)
                if holder.site and (is_special or (is_extension and not name.startswith(("_", "#")))):
                    found.append(holder.site)
        return found

    def _is_reserved(self, method: Declaration) -> bool:
        """In Python, a name that only starts with two underscores is private."""
        return method.source.family != "python" or method.definition.name.endswith("__")
