"""Reads a file's facts from its parse tree. `captures.py` lists what a language's query can say.

Parsers are shared within a process, so call `facts_of` from one thread at a time.
"""

import re
from collections.abc import Iterator

from gyrus_ingest.facts.captures import Captured, load_query
from gyrus_ingest.facts.expressions import Expressions
from gyrus_ingest.facts.rules import Rules, rules_for
from gyrus_ingest.facts.scopes import Scopes
from gyrus_ingest.facts.uses import Uses
from gyrus_shared.source.comments import without_comments
from gyrus_shared.source.dialects import DIALECTS, published_name
from gyrus_shared.source.documents import Document
from gyrus_shared.source.facts import FILE, Facts, Key, module_stem

__all__ = ["MAX_CHARS", "facts_of", "keys_of"]

MAX_CHARS = 2_000_000  # a longer file is generated, and its tree would take a gigabyte

_MODULE_SYNTAX = re.compile(r"(?m)^(?:import|export)\b")


def facts_of(document: Document, text: str, *, parse: bool = True) -> Facts | None:
    """None for documents and data, which use no names. Without `parse`, only the outline's symbols are known."""
    if document.language not in DIALECTS:
        return None
    dialect = DIALECTS[document.language]
    rules = rules_for(document, text) if parse and len(text) <= MAX_CHARS else Rules()
    for hidden, replacement in rules.masks:
        text = hidden.sub(replacement, text)
    captured = load_query(rules.grammar, rules.queries).run(text) if rules.grammar else Captured()
    expressions = Expressions(document, dialect, captured, Scopes(captured, dialect))
    uses = Uses(expressions, rules.patterns)
    uses.read_tree()
    if rules.patterns and not rules.grammar:
        uses.read_text(without_comments(text, document.language), 1, expressions.scopes.file)
    return uses.finished()


def keys_of(document: Document, text: str, facts: Facts | None) -> Iterator[str]:
    """What the graph can find the file by. A `.d.ts` file that is no module declares globals."""
    if package := published_name(document.path, text):
        yield Key.PUBLISHES + package
    if document.language in DIALECTS:
        yield Key.MODULE + module_stem(document.path)
        yield from facts.keys(DIALECTS[document.language]) if facts else ()
    if facts and document.path.endswith(".d.ts") and not _MODULE_SYNTAX.search(text):
        yield from (Key.DEFINES + name for name in facts.definitions[FILE].members or ())
