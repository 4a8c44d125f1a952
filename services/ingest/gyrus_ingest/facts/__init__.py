"""Reads a file's facts from its parse tree. `captures.py` lists what a language's query can say.

Parsers are shared within a process, so call `facts_of` from one thread at a time.
"""

import gc
import re
from collections.abc import Iterator
from dataclasses import replace

from gyrus_ingest.facts.captures import Captured, load_query
from gyrus_ingest.facts.expressions import Expressions
from gyrus_ingest.facts.indexing import file_keys, index_of
from gyrus_ingest.facts.rules import FactRules, rules_for
from gyrus_ingest.facts.scopes import Scopes
from gyrus_ingest.facts.uses import Uses
from gyrus_shared.source.comments import without_comments
from gyrus_shared.source.dialects import DIALECTS, Dialect, published_name
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import Facts, Key, module_stem

__all__ = ["MAX_CHARS", "facts_of", "keys_of"]

MAX_CHARS = 2_000_000  # a longer file is generated, and its tree would take a gigabyte

_MACRO_NAMESPACE = re.compile(r"#[ \t]*+define (?>.*\\\n)?.*?(?<!inline )\bnamespace (\w++) *+\{")
_MODULE_SYNTAX = re.compile(r"(?m)^(?:import|export)\b")


def facts_of(document: Document, text: str, *, parse: bool = True) -> Facts | None:
    """None for documents and data, which use no names. Without `parse`, only the outline's symbols are known."""
    if document.language not in DIALECTS:
        return None
    dialect = DIALECTS[document.language]
    rules = rules_for(document, text) if parse and len(text) <= MAX_CHARS else FactRules()
    # A file makes many small objects, and none is garbage before the end. To look for some would double the time.
    gc.disable()
    try:
        return _read(document, text, dialect, rules)
    finally:
        gc.enable()


def _read(document: Document, text: str, dialect: Dialect, rules: FactRules) -> Facts:
    for hidden, replacement in rules.masks:
        text = hidden.sub(replacement, text)
    captured = load_query(rules.grammar, rules.queries).run(text) if rules.grammar else Captured()
    expressions = Expressions(document, dialect, captured, Scopes(captured, dialect))
    uses = Uses(expressions, rules.patterns)
    uses.read_tree()
    if rules.patterns and not rules.grammar:
        uses.read_text(without_comments(text, document.language), 1, expressions.scopes.file)
    facts = uses.finished()
    # A `.d.ts` file that is no module declares globals.
    has_globals = document.path.endswith(".d.ts") and not _MODULE_SYNTAX.search(text)
    return replace(facts, index={**facts.index, **index_of(facts, dialect, has_globals=has_globals)})


def keys_of(document: Document, text: str, facts: Facts | None) -> Iterator[str]:
    """What the graph can find the file by."""
    if package := published_name(document.path, text):
        yield Key.PUBLISHES + package
    if document.language in DIALECTS:
        yield Key.MODULE + module_stem(document.path)
        yield from file_keys(facts, DIALECTS[document.language]) if facts else ()
        if DIALECTS[document.language].headers and "namespace" in text:
            yield from (Key.OPENS_BY_MACRO + name for name in _MACRO_NAMESPACE.findall(text))
