"""What the walk reaches in small repositories, with no stack."""

import pytest

from gyrus_retrieve.impact.links import ImpactLinks, WorkBudget
from gyrus_retrieve.impact.walk import ImpactStep, walk
from gyrus_shared.ranges import ends_of
from tests.retrieve.graph.marked import graph_of

CHAIN = {
    "app.py": """
        def low():
            return high()

        def middle():
            return low()

        def high():
            return middle()
    """
}
SHAPES = {
    "shapes.py": """
        class Shape:
            def area(self):
                return 0

        class Box(Shape):
            def area(self):
                return 1

        def total(shape: Shape):
            return shape.area()

        def unit():
            return Box().area()

        def report():
            return total(Box())

        def both():
            return total(Box()) + wrapped()

        def wrapped():
            return unit()
    """
}
STORE = "def connect():\n    return 1\n"


def reach_of(files, name, depth=30, **budget):
    graph = graph_of(files)
    return walk(
        ImpactLinks(graph, WorkBudget(**budget)).into,
        [ImpactStep(site, site.line) for site in graph.definitions(name)],
        depth,
    )


def listed(steps):
    """A question mark follows what is only possible."""
    return [f"{step.site.symbol or step.site.path} {step.depth}{'?' * (not step.is_resolved)}" for step in steps]


def test_callers_come_by_depth_and_a_cycle_ends():
    assert listed(reach_of(CHAIN, "low").callers) == ["middle 1", "high 2"]


def test_what_lies_beyond_dispatch_is_only_possible_unless_a_resolved_way_leads_there_too():
    assert listed(reach_of(SHAPES, "Box.area").callers) == ["total 1?", "unit 1", "report 2?", "wrapped 2", "both 3"]


def test_the_depth_at_which_it_stops_is_reported():
    assert listed(reach_of(CHAIN, "low", depth=1).too_deep) == ["middle 1"]


def test_what_there_was_no_budget_for_is_reported():
    assert listed(reach_of(CHAIN, "low", visits=2).unfollowed) == ["middle 1"]


def test_a_fixture_leads_to_the_tests_that_get_that_very_fixture():
    fixture = "import pytest\n{}\n@pytest.fixture\ndef db():\n    return {}\n"
    files = {
        "store.py": STORE,
        "tests/conftest.py": fixture.format("import store", "store.connect()"),
        "tests/test_a.py": "def test_takes(db):\n    pass\n\ndef test_other():\n    pass\n",
        "tests/test_b.py": "import pytest\n\n@pytest.mark.usefixtures('db')\ndef test_names():\n    pass\n",
        "tests/test_c.py": fixture.format("", "None") + "\ndef test_has_its_own(db):\n    pass\n",
    }
    assert listed(reach_of(files, "connect").tests) == ["test_takes 2", "test_names 2"]


def test_an_automatic_fixture_leads_to_the_test_files_below_it():
    files = {
        "store.py": STORE,
        "tests/db/conftest.py": "import pytest, store\n\n@pytest.fixture(autouse=True)\ndef db():\n    store.connect()",
        "tests/db/test_a.py": "import os\n\ndef test_a():\n    pass\n",
        "tests/test_b.py": "def test_b():\n    pass\n",
    }
    assert [step.site.path for step in reach_of(files, "connect").tests] == ["tests/db/test_a.py"]


def test_a_set_up_method_stands_for_its_file():
    case = "import store, unittest\n\nclass Case(unittest.TestCase):\n    def setUp(self):\n        store.connect()\n"
    reach = reach_of({"store.py": STORE, "tests/test_a.py": case}, "connect")
    assert [step.site.path for step in reach.tests] == ["tests/test_a.py"]


@pytest.mark.parametrize(
    ("base", "method", "tests"), [("", "__len__", 1), ("library.Base", "handle", 1), ("", "handle", 0)]
)
def test_a_method_that_the_language_or_a_library_calls_may_run_wherever_its_class_is_made(base, method, tests):
    files = {
        "app.py": f"import library\n\nclass App({base}):\n    def {method}(self):\n        return 1\n",
        "tests/test_app.py": "from app import App\n\ndef test_app():\n    serve(App())\n",
    }
    assert listed(reach_of(files, method).tests) == ["test_app 1?"] * tests


@pytest.mark.parametrize(("statement", "callers"), [("serve(Job)", ["start 1?"]), ("isinstance(x, Job)", [])])
def test_a_class_that_is_handed_on_may_be_made(statement, callers):
    files = {"app.py": f"class Job:\n    def __init__(self):\n        pass\n\ndef start(x):\n    {statement}\n"}
    assert listed(reach_of(files, "Job.__init__").callers) == callers


def test_a_method_that_nothing_calls_may_run_where_its_global_object_is_used():
    codec = "class Codec:\n    def dumps(self):\n        pass\n\ncodec = Codec()\n\ndef save():\n    lib.sign(codec)\n"
    assert listed(reach_of({"app.py": codec}, "dumps").callers) == ["codec 1?", "save 2?"]


def test_the_direct_callers_are_listed_whatever_they_cost():
    assert listed(reach_of(CHAIN, "low", visits=0).callers) == ["middle 1"]


def test_no_way_holds_two_guesses():
    methods = "".join(f"    def step{n}(self, other):\n        other.step{n - 1}()\n" for n in range(3))
    reach = reach_of({"app.py": f"class Job:\n{methods}"}, "step0")
    assert listed(reach.callers) == ["Job.step1 1?"]
    assert listed(reach.too_doubtful) == ["Job.step2 2?"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "go.mod": "module example.com/a",
            "a.go": "package a\n\nfunc add() int { return 1 }",
            "a_test.go": 'package a\n\nimport "testing"\n\nfunc TestAdd(t *testing.T) { add() }',
        },
        {
            "a.ts": "export function add() { return 1 }",
            "a.test.ts": "import { add } from './a'\n\nit('adds', () => {\n  add()\n})",
        },
        {"src/lib.rs": "fn add() {}\n\n#[cfg(test)]\nmod tests {\nuse super::*;\n\n#[test]\nfn adds() { add() }\n}"},
    ],
    ids=["go", "typescript", "rust"],
)
def test_each_language_marks_its_tests_in_its_own_way(files):
    assert [(step.site.path, step.is_resolved) for step in reach_of(files, "add").tests] == [([*files][-1], True)]


@pytest.mark.parametrize(
    ("written", "ends"),
    [
        ("v1.2..origin/main", ("v1.2", "origin/main")),
        ("main...HEAD~2", ("main", "HEAD~2")),
        ("main..", ("main", None)),
        ("..topic", ("HEAD", "topic")),
        *((name, None) for name in ("Box.area", "..", "../a.py", "a/../b.py", "app/[...path]/page.tsx")),
    ],
)
def test_a_range_is_told_from_a_name(written, ends):
    assert ends_of(written) == ends
