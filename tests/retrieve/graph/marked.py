"""Small repositories whose lines say what they use.

A line that ends in `=> a.py:f() b.py:C.m()?` must use exactly those, and every other line nothing. Parentheses mark a
call, and a question mark what is only possible.
"""

import re
from textwrap import dedent

from gyrus_retrieve.graph import Graph
from tests.ingest.search.corpora import corpus_of


def graph_of(files):
    texts = {path: re.sub("  => .*", "", dedent(text).strip()) + "\n" for path, text in files.items()}
    return Graph(corpus_of(texts))


def differences(files):
    """Each line that uses something else than it says, with what it does use."""
    graph, found = graph_of(files), []
    for path, text in files.items():
        for number, line in enumerate(dedent(text).strip().split("\n"), 1):
            uses = {
                f"/{target.path}:{target.symbol}{'()' * (edge.kind == 'call')}{'?' * (not edge.is_resolved)}"
                for edge in graph.uses(path, number, number)
                for target in edge.targets
            }
            expected = line.partition("  => ")[2].split()
            if len(uses) != len(expected) or not all(any(use.endswith(f"/{one}") for use in uses) for one in expected):
                found.append(f"{line.strip()}  BUT {' '.join(sorted(uses))}")
    return found


def unreturned(files):
    """The edges out of lines that their targets do not list among their users."""
    graph = graph_of(files)
    edges = [edge for path in files for edge in graph.uses(path, 1, 1000)]
    return [
        (edge, target)
        for edge in edges
        for target in edge.targets
        if edge[:3] not in [user[:3] for user in graph.users(target) if user.how == edge.how]
    ]
