"""Reads `samples/`, which has a file for each language.

A sample is a line `>>> PATH`, its text, a line `<<< symbols`, and then each symbol as
`first-last kind name[#ordinal][ if condition]`, indented by depth.
"""

import re
from pathlib import Path

from gyrus_ingest.outline import outline

_SAMPLE = re.compile(r"^>>> (.+)\n((?s:.*?))^<<< symbols\n((?:.+\n)+)", re.MULTILINE)

CASES = {
    path: (text, symbols.splitlines())
    for file in sorted(Path(__file__).with_name("samples").glob("*.txt"))
    for path, text, symbols in _SAMPLE.findall(file.read_text("utf-8"))
}


def describe(path, text):
    """Each symbol with the lines of its body: its head and the run of deeper pieces after it."""
    pieces = outline(path, text).pieces
    rows, line = [], 1
    for index, piece in enumerate(pieces):
        if piece.head:
            end = next((i for i in range(index + 1, len(pieces)) if pieces[i].depth <= piece.depth), len(pieces))
            last = line - 1 + sum(part.text.count("\n") for part in pieces[index:end])
            ordinal = f"#{piece.ordinal}" if piece.ordinal else ""
            condition = f" if {piece.condition}" if piece.condition else ""
            rows.append(f"{'  ' * piece.depth}{line}-{last} {piece.kind} {piece.symbol}{ordinal}{condition}")
        line += piece.text.count("\n")
    return rows
