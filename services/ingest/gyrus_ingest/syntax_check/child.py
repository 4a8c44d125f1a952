"""The process that parses. It leaves when its worker does, or when it has had no work for a while."""

import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import cast

from tree_sitter_language_pack import SupportedLanguage, get_parser

PARSE_CPU_SECONDS = 3  # CPU time, so that a busy machine gives the same answers
IDLE_SECONDS = 20
MAX_ERRORS = 100


def error_lines(grammar: str, text: str) -> list[int]:
    tree = get_parser(cast(SupportedLanguage, grammar)).parse(text.encode(errors="replace"))
    lines: list[int] = []
    waiting = [tree.root_node] if tree.root_node.has_error else []
    while waiting and len(lines) < MAX_ERRORS:
        node = waiting.pop()
        if node.is_error or not (faulty := [child for child in node.children if child.has_error]):
            lines.append(node.start_point[0] + 1)
        else:
            waiting += reversed(faulty)
    return lines


def main() -> None:
    with Connection(int(sys.argv[1])) as worker, suppress(EOFError, ConnectionError):
        while worker.poll(IDLE_SECONDS):
            grammars, text = worker.recv()
            # With no handler, the signal ends the process even in the middle of C code.
            signal.setitimer(signal.ITIMER_PROF, PARSE_CPU_SECONDS)
            fewest = min((error_lines(grammar, text) for grammar in grammars), key=len)
            signal.setitimer(signal.ITIMER_PROF, 0)
            worker.send(fewest)


if __name__ == "__main__":
    main()
