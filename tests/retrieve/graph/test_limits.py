"""Code that is circular, endless or broken costs some edges, and never the reply."""

import random

import pytest

from gyrus_shared.source.dialects import DIALECTS
from gyrus_shared.source.languages import LANGUAGES
from tests.harness import CHECKOUT
from tests.retrieve.graph.marked import graph_of

LONG = range(400)
SAMPLES = CHECKOUT / "tests/ingest/outline/samples"
EXTREMES = {
    "a cycle of imports": "from b import x\nx.go()",
    "a cycle of bases": "class A(B): ...\nclass B(A): ...\nA().go()",
    "a long line of heirs": "".join(f"class C{n + 1}(C{n}): ...\n" for n in LONG) + "C400().go()",
    "a long line of aliases": "".join(f"a{n + 1} = a{n}\n" for n in LONG) + "a400.go()",
    "a long line of results": "".join(f"def f{n + 1}(): return f{n}().a\n" for n in LONG) + "f400().go()",
    "a long line of locals": "def f(a):\n" + "    a = a.b(a)\n" * 400 + "    a.go()",
    "a long chain": "a" + ".b()" * 400,
    "deep calls": "f(" * 400 + ")" * 400,
    "deep lambdas": "x = " + "lambda a: f(" * 200 + "a.go()" + ")" * 200,
    "types that double": "".join(f"t{n + 1} = (t{n}, t{n})\n" for n in LONG) + "t400[0].go()",
}


@pytest.mark.parametrize("case", EXTREMES)
def test_the_rest_of_an_extreme_file_is_resolved(case):
    text = f"def target(): ...\nclass K:\n    def go(self): ...\n{EXTREMES[case]}\ntarget()"
    graph = graph_of({"a.py": text, "b.py": "from a import x"})
    graph.users(*graph.definitions("K.go"))
    calls = graph.calls("a.py", 1, 10_000)
    assert [target.symbol for target in calls[-1].targets] == ["target"]


@pytest.mark.parametrize("language", sorted(DIALECTS.keys() & {sample.stem for sample in SAMPLES.iterdir()}))
def test_in_broken_code_every_edge_lies_in_its_file(language):
    words, chance = (SAMPLES / f"{language}.txt").read_text().split(" "), random.Random(0)
    ending = LANGUAGES[language].extensions[0]
    files = {f"{n}.{ending}": " ".join(word for word in words if chance.random() > n / 40) for n in range(6)}
    graph = graph_of(files)
    edges = [edge for path in files for edge in graph.calls(path, 1, 10_000)]
    edges += [user for edge in edges[:20] for user in graph.users(*edge.targets)]
    assert [edge for edge in edges if not 0 < edge.line < edge.site.source.document.starts[-1]] == []
