"""Scores `callers` against a language's own tools, on a checkout. No stack is needed.

    python benchmarks/callers.py ../flask python --cache /tmp/oracles
    python benchmarks/callers.py ../hono typescript --cache /tmp/oracles --misses

The programs in `oracles/` say where each call leads, and only read the code. They need, in turn: jedi and the project's
dependencies; node, with typescript on NODE_PATH; go; and libclang's Python binding, which is given CFLAGS.
"""

import argparse
import json
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from gyrus_ingest.outline import outline
from gyrus_ingest.search.analysis import Unanalysed, analyse
from gyrus_retrieve.graph import Graph, Site
from gyrus_retrieve.index.corpus import Corpus, Layer
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import FileInfo
from gyrus_shared.source.documents import Document
from gyrus_shared.source.roles import WITHOUT_CONTEXT

ORACLES = Path(__file__).parent / "oracles"
COMMANDS = {
    "python": [sys.executable, ORACLES / "python_calls.py"],
    "typescript": ["node", ORACLES / "typescript_calls.cjs"],
    "go": ["go", "run", ORACLES / "go_calls.go"],
    "c": [sys.executable, ORACLES / "c_calls.py"],
}
SCORED = {"function", "method", "prototype", "class"}
MAX_BYTES = 2_000_000

Line = tuple[str, int]
Symbol = tuple[str, str]


class Score(NamedTuple):
    true: set[Line]
    listed: set[Line]
    possible: set[Line]
    unjudged: set[Line]  # listed, where the tool could not tell what is called
    seconds: float


def git(checkout: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", checkout, *arguments], check=True, capture_output=True, text=True).stdout


def oracle_calls(checkout: Path, language: str, cache: Path) -> list[dict]:
    """Each has `file`, `line` and `targets`: the file, line and name of each, or null if that is not known."""
    stored = cache / f"{checkout.name}-{language}-{git(checkout, 'rev-parse', 'HEAD')[:12]}.json"
    if not stored.exists():
        answer = subprocess.run([*COMMANDS[language], checkout], check=True, stdout=subprocess.PIPE).stdout
        cache.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(answer)
    return json.loads(stored.read_bytes())


def corpus_of(checkout: Path) -> Corpus:
    files = []
    for path in git(checkout, "ls-files", "-z").split("\0"):
        file = checkout / path
        if file.is_file() and file.stat().st_size < MAX_BYTES and b"\0" not in (data := file.read_bytes()):
            text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n") + "\n"
            found, blob = outline(path, text), uuid.uuid4().hex
            info = FileInfo(blob, found.language, found.whole_reason)
            document = Document.of(path, blob, found.language, found.pieces)
            files.append(Unanalysed(path, info, WITHOUT_CONTEXT.surroundings_of(path), document))
    return Corpus([Layer(Pack(uuid.uuid4(), 0), analyse(files), np.ones(len(files), bool))])


def symbols_in(graph: Graph, paths: set[str]) -> dict[Symbol, list[Site]]:
    """Overloads, and a function's prototype in the same file, are one symbol."""
    found = defaultdict(list)
    for source in filter(None, map(graph.sources.get, sorted(paths))):
        for place, piece in enumerate(source.pieces):
            if piece.head and piece.kind in SCORED:
                found[source.path, piece.symbol].append(Site(source, place))
    return found


def scores(corpus: Corpus, calls: list[dict]) -> dict[Symbol, Score]:
    graph, true = Graph(corpus), defaultdict(set)
    for call in calls:
        for path, line, name in call["targets"] or ():
            if path in graph.sources and (site := graph.sources[path].site_on(line)).name == name:
                true[path, site.symbol].add((call["file"], call["line"]))
    read = {call["file"] for call in calls}
    resolved = {(call["file"], call["line"]) for call in calls}
    resolved -= {(call["file"], call["line"]) for call in calls if call["targets"] is None}
    found = {}
    for symbol, sites in symbols_in(graph, read | {path for path, _ in true}).items():
        if sites[0].source.family == "c" and all(site.kind == "prototype" for site in sites):
            continue  # its body is scored
        started, fresh = time.process_time(), Graph(corpus)
        edges = fresh.users(*(Site(fresh.sources[site.path], site.place) for site in sites))
        seconds = time.process_time() - started
        edges = [edge for edge in edges if edge.kind == "call" and edge.site.path in read]
        listed = {(edge.site.path, edge.line) for edge in edges if edge.is_resolved}
        possible = {(edge.site.path, edge.line) for edge in edges} - listed
        found[symbol] = Score(true[symbol], listed, possible, listed - true[symbol] - resolved, seconds)
    return found


def report(found: list[Score]) -> None:
    called, listing = [each for each in found if each.true], [each for each in found if each.listed]
    judged = [each for each in listing if each.listed - each.unjudged]
    right, listed = sum(len(each.listed & each.true) for each in found), sum(len(each.listed) for each in found)
    unjudged = sum(len(each.unjudged) for each in found)
    figures = {
        "recall, by symbol": fmean(len(each.listed & each.true) / len(each.true) for each in called),
        "  with possible callers": fmean(len((e.listed | e.possible) & e.true) / len(e.true) for e in called),
        "precision, by symbol": fmean(len(e.listed & e.true) / len(e.listed - e.unjudged) for e in judged),
        "  if unjudged is wrong": fmean(len(each.listed & each.true) / len(each.listed) for each in listing),
        "listed calls right": right / (listed - unjudged),
        "  if unjudged is wrong ": right / listed,
        "true calls listed": right / sum(len(each.true) for each in found),
    }
    print(f"{len(called):,} called symbols, {listed:,} listed calls, {unjudged:,} of them unjudged")
    for title, figure in figures.items():
        print(f"{title:26}{figure:7.1%}")
    times = sorted(each.seconds * 1000 for each in called)
    print(f"CPU for a symbol's users: p50 {median(times):.1f} ms, p95 {times[len(times) * 95 // 100]:.1f} ms")


def show_misses(graph: Graph, found: dict[Symbol, Score]) -> None:
    for (path, symbol), score in found.items():
        wrong = score.listed - score.true - score.unjudged
        for title, lines in (("missed", score.true - score.listed), ("wrong", wrong), ("unjudged", score.unjudged)):
            for file, line in sorted(lines)[:1]:
                text = graph.sources[file].document.lines(line, line).strip()[:90]
                print(f"{title} {len(lines)}/{len(score.true)} {path}:{symbol}  {file}:{line}  {text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("language", choices=COMMANDS)
    parser.add_argument("--cache", type=Path, required=True, help="a folder for the tool's answers")
    parser.add_argument("--misses", action="store_true", help="show a line of each kind for each symbol")
    options = parser.parse_args()
    calls = oracle_calls(options.checkout.resolve(), options.language, options.cache)
    corpus = corpus_of(options.checkout)
    found = scores(corpus, calls)
    if options.misses:
        show_misses(Graph(corpus), found)
    report(list(found.values()))


if __name__ == "__main__":
    main()
