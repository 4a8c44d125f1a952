"""Measures the "broken" findings on real history. No stack is needed.

    python -m benchmarks.findings CLONES flask:py hono:ts zoekt:go gson:java jq:c --cache /tmp/findings [--misses]

Commits with one use left out (see `findings_cases.py`) should each get a finding about that name in that file. The
newest commits, as they were made, should get none.
"""

import argparse
import pickle
import time
from collections import Counter
from itertools import islice
from pathlib import Path

import pygit2

from benchmarks.findings_cases import cases_in, files_of, spelled, text_of
from gyrus_retrieve.findings.breakage import broken_by
from gyrus_retrieve.findings.comparison import Comparison
from gyrus_retrieve.graph import Graph
from gyrus_retrieve.index.corpus import Corpus
from gyrus_shared.search.arrays import from_buffer, to_bytes
from gyrus_shared.search.segment import Segment
from tests.ingest.search.corpora import layer_of, segment_of

ENDINGS = {"py": (".py",), "ts": (".ts", ".tsx"), "go": (".go",), "java": (".java",), "c": (".c", ".h")}
MANIFESTS = ("go.mod", "package.json", "tsconfig.json", "pyproject.toml", "setup.py", "setup.cfg", ".pyi", ".js")


class History:
    """Some commits of a clone. Each version of a file is analysed once."""

    def __init__(self, clone: Path, endings: tuple[str, ...], case_count: int, commit_count: int) -> None:
        git = pygit2.Repository(str(clone))
        self.cases = list(cases_in(clone, endings, case_count))
        plain = (each for each in git.walk(git.head.target, pygit2.enums.SortMode.TIME) if len(each.parents) == 1)
        self.newest = [str(commit.id) for commit in islice(plain, commit_count)]
        self.parents = {each: str(git[each].parent_ids[0]) for each in (*self.newest, *(c.commit for c in self.cases))}
        self.trees = {
            commit: {
                path: str(blob.id) for path, blob in files_of(git[commit].tree) if path.endswith(endings + MANIFESTS)
            }
            for commit in {*self.parents, *self.parents.values()}
        }
        self.versions = sorted({version for tree in self.trees.values() for version in tree.items()})
        self.segment = segment_of((path, text_of(git[blob].data)) for path, blob in self.versions)

    def broken_by(self, commit: str, edited: dict[str, str]) -> list:
        old, new = self.trees[self.parents[commit]], self.trees[commit]
        paths = {path for path in old | new if old.get(path) != new.get(path)} | edited.keys()
        layers = [self._layer({path: blob for path, blob in new.items() if path not in edited})]
        layers += [layer_of(segment_of(edited.items()))] if edited else []
        return list(broken_by(Comparison(Graph(Corpus([self._layer(old)])), Graph(Corpus(layers)), sorted(paths))))

    def _layer(self, tree: dict[str, str]):
        return layer_of(self.segment, [tree.get(path) == blob for path, blob in self.versions])


def history_of(clone: Path, language: str, options: argparse.Namespace) -> History:
    stored = options.cache / clone.name
    if not stored.exists():
        history = History(clone, ENDINGS[language], options.cases, options.commits)
        history.segment = to_bytes(history.segment)
        options.cache.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(pickle.dumps(vars(history)))
    history = History.__new__(History)
    vars(history).update(pickle.loads(stored.read_bytes()))
    history.segment = from_buffer(Segment, history.segment)
    return history


def measure(name: str, history: History, *, shows_misses: bool) -> None:
    found, total = Counter(), Counter(case.kind for case in history.cases)
    for case in history.cases:
        broken = history.broken_by(case.commit, {case.path: case.text})
        is_found = any(each.path == case.path and spelled(case.name).search(each.message) for each in broken)
        found[case.kind] += is_found
        if shows_misses and not is_found:
            print(f"  missed {case.commit[:10]} {case.kind} {case.name} in {case.path}")
            spelling = [line.strip() for line in case.text.split("\n") if spelled(case.name).search(line)]
            print("\n".join(f"         {line[:150]}" for line in spelling[:3]))
    started, alarmed = time.process_time(), 0
    for commit in history.newest:
        alarmed += bool(broken := history.broken_by(commit, {}))
        for each in broken[:3] if shows_misses else ():
            print(f"  alarm  {commit[:10]} {each.path}:{each.line} {each.message}")
    kinds = ", ".join(f"{kind} {found[kind]} of {count}" for kind, count in sorted(total.items()))
    each_ms = (time.process_time() - started) / len(history.newest) * 1000
    print(f"{name}: found {found.total()} of {total.total()} ({kinds})")
    print(
        f"{name}: {alarmed} of {len(history.newest)} real commits have a finding; {each_ms:.0f} ms of CPU each",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("repos", nargs="+", metavar="NAME:LANGUAGE", help=f"languages: {', '.join(ENDINGS)}")
    parser.add_argument("--cache", type=Path, required=True, help="keeps each repository's cases and analysed files")
    parser.add_argument("--cases", type=int, default=30)
    parser.add_argument("--commits", type=int, default=300)
    parser.add_argument("--misses", action="store_true", help="show each miss and each alarm")
    options = parser.parse_args()
    for name, language in (each.split(":") for each in options.repos):
        measure(name, history_of(options.clones / name, language, options), shows_misses=options.misses)


if __name__ == "__main__":
    main()
