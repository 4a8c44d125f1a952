"""What runs although no line calls it: a test's fixtures, and the methods that the language or a library calls."""

import re
from collections.abc import Iterator

from gyrus_retrieve.graph.evaluation import Evaluator
from gyrus_retrieve.graph.sources import Site, Source, Sources
from gyrus_retrieve.graph.values import Declaration, Form, Value, declarations_at
from gyrus_shared.source.facts import FILE, FUNCTIONS, Kind

_AUTOUSE = re.compile(r"\bautouse\s*=\s*True\b")
_SPECIAL = re.compile(r"__\w+|operator\W.*|~\w+|\[Symbol\W.*")
_ON_CLASSES = frozenset({"__init_subclass__", "__class_getitem__"})
_TYPE_CHECKS = frozenset({"isinstance", "issubclass", "cast"})
# Bases that call no method of their subclasses.
_INERT_BASES = frozenset({"object", "Object", "Generic", "Protocol", "ABC", "dict", "list", "set", "tuple", "str"})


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

    def classes_run_through(self, method: Site, *, is_called: bool) -> list[Site]:
        """Its classes, if the language may call it, or a library whose class they extend.

        A library's methods are not known. One that calls its namesake in `super` overrides one of them, and a public
        one may, unless it `is_called` by the repository itself.
        """
        found = []
        for declaration in declarations_at(method):
            name = declaration.definition.name
            if declaration.definition.kind not in FUNCTIONS or name in declaration.source.dialect.constructors:
                continue
            calls_super = re.search(rf"\b(?:super(?:\(\))?|base)\.{re.escape(name)}\b", method.piece.text)
            may_override = calls_super or not (is_called or name.startswith(("_", "#")))
            for holder in self._evaluator.members.holders(declaration):
                if holder.site and (_is_special(declaration) or (may_override and self._extends_library(holder))):
                    found.append(holder.site)
        return found

    def classes_offering(self, method: Site) -> list[Site]:
        """Its classes, if it is public."""
        own = [] if method.name.startswith(("_", "#")) else declarations_at(method)
        functions = (each for each in own if each.definition.kind == Kind.FUNCTION)
        return [holder.site for each in functions for holder in self._evaluator.members.holders(each) if holder.site]

    def classes_made_by(self, constructor: Site) -> list[Site]:
        names = constructor.source.dialect.constructors
        own = (each for each in declarations_at(constructor) if each.definition.name in names)
        return [holder.site for each in own for holder in self._evaluator.members.holders(each) if holder.site]

    def _extends_library(self, holder: Declaration) -> bool:
        ancestors = self._evaluator.members.lineage(Value(Form.INSTANCE, holder))
        return any(each.is_outside and each.last_name not in _INERT_BASES for each in ancestors)


def is_handed_on(source: Source, line: int, name: str) -> bool:
    """Whether that line stores or passes on what has that name, as against naming it as a type."""
    facts = source.facts
    uses = facts.uses_within(line, line)
    slots = (use.slot for use in uses if use.slot and facts.last_name(use.expression) == name)
    return any(facts.last_name(slot) not in _TYPE_CHECKS for slot in slots)


def _is_special(method: Declaration) -> bool:
    """Whether syntax runs it on an instance, as an operator or a loop does."""
    name = method.definition.name
    is_private = method.source.family == "python" and not name.endswith("__")
    is_reserved = _SPECIAL.fullmatch(name) is not None and not is_private and name not in _ON_CLASSES
    return is_reserved or name == method.source.dialect.call_method
