"""The map, a file's outline, and the questions that get a tour."""

import json

import pytest

from gyrus_retrieve.graph import Graph
from gyrus_retrieve.overview.build_steps import build_steps
from gyrus_retrieve.overview.entry_points import entry_points
from gyrus_retrieve.overview.most_used import most_used
from gyrus_retrieve.overview.purpose import purpose_of
from gyrus_retrieve.overview.tree import Tree
from tests.clients import Tenant
from tests.ingest.search.corpora import corpus_of
from tests.repositories import GitRepo

PURPOSE = "Harbour books berths for boats, and sends their owners the bill."
USER = "from harbour.berths import Berth, free_berths\n\n\ndef {name}():\n    return Berth(), free_berths()\n"
BERTHS = "class Berth:\n    def hold(self, boat):\n        return boat\n\n\ndef free_berths():\n    return []\n"
CLI = "from harbour.berths import Berth\n\n\ndef serve():\n    return Berth()\n\n\ndef layout():\n    return 1\n"
FILES = {
    "README.md": f"# Harbour\n\n[![CI](ci.svg)](ci)\n\n{PURPOSE}\n\n## Testing\n\nRun it.\n",
    "pyproject.toml": '[project]\nname = "harbour"\n\n[project.scripts]\nharbour = "harbour.cli:serve"\n',
    "Makefile": "test: ## run the tests\n\tpytest\n",
    "src/harbour/berths.py": BERTHS,
    "src/harbour/cli.py": CLI,
    "src/harbour/bills/__init__.py": '"""Works out what is owed."""\n',
    **{f"src/harbour/bills/rule_{n}.py": USER.format(name=f"rule_{n}") for n in range(12)},
    "tests/test_berths.py": "def test_hold():\n    assert True\n",
}


@pytest.fixture(scope="module")
def harbour(stack, tmp_path_factory):
    tenant, repo = Tenant(stack), GitRepo(tmp_path_factory.mktemp("map") / "harbour")
    repo.commit({"old.py": "def moor():\n    return 1\n"})
    repo.commit(FILES | {"old.py": None})
    tenant.index(repo)
    return tenant


def test_a_repository(harbour):
    found = harbour.get("/api/map")
    assert found["purpose"][0]["text"] == PURPOSE
    assert [(each["path"], each["files"], each["role"]) for each in found["folders"] if each["path"] != "tests"] == [
        ("src/harbour", 15, "source"),
        ("src/harbour/bills", 13, "source"),
    ]
    assert found["entry_points"][0] == {
        "file": "src/harbour/cli.py",
        "line": 4,
        "symbol": "serve",
        "how": "the command harbour",
    }
    assert [(each["symbol"], each["used_by"]) for each in found["symbols"]] == [("Berth", 13), ("free_berths", 12)]
    assert "- `make test`: run the tests (Makefile:1)" in found["text"]


def test_a_folder_by_the_end_of_its_path(harbour):
    found = harbour.get("/api/map", path="bills/")
    assert found["text"].partition("\n")[0].endswith(": 13 files, 61 lines, python.")
    assert found["purpose"][0]["text"] == "Works out what is owed."


def test_a_file_and_an_earlier_commit(harbour):
    rows = harbour.get("/api/map", name="berths.py")["outline"]
    assert [(row["symbol"], row["line"], row["end_line"]) for row in rows] == [
        ("Berth", 1, 3),
        ("Berth.hold", 2, 3),
        ("free_berths", 6, 7),
    ]
    assert [row["path"] for row in harbour.get("/api/map", at="main~1")["files"]] == ["old.py"]


@pytest.mark.parametrize("max_chars", [200, 330, 500, 700])
def test_the_page_keeps_to_its_size(harbour, max_chars):
    text = harbour.get("/api/map", max_chars=max_chars)["text"]
    assert max_chars / 2 < len(text) <= max_chars


def test_paging_gives_each_row_once(harbour):
    seen = []
    while len(seen) < 13:
        page = harbour.get("/api/map", name="bills", section="files", offset=len(seen), max_chars=300)
        seen += [row["path"] for row in page["files"]]
        assert (f"offset={len(seen)})" in page["text"]) == (len(seen) < 13)
    assert sorted(seen) == sorted(path for path in FILES if "/bills/" in path)


@pytest.mark.parametrize(
    ("query", "status"),
    [({"name": "nowhere"}, 404), ({"offset": 3}, 422), ({"section": "outline"}, 400), ({"max_chars": 5}, 422)],
)
def test_bad_input(harbour, query, status):
    assert harbour.http.get("/api/map", params=query).status_code == status


def test_the_command(harbour):
    assert PURPOSE in harbour.cli("map", "--repo", "harbour").stdout


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("How is this laid out, and where do I start?", "README.md"),
        ("What does this project do?", "README.md"),
        ("I'm new here. Give me an overview of the codebase", "README.md"),
        ("What is harbour?", "README.md"),
        ("Where does the program start, and what does it do first?", "src/harbour/cli.py"),
        ("How is src/harbour/bills organised?", "src/harbour/bills/__init__.py"),
    ],
)
def test_a_question_about_the_whole_gets_a_tour_of_real_source(harbour, question, first):
    evidence = harbour.retrieve(question)["evidence"]
    assert evidence[0]["file"] == first
    assert not any(each["how"].startswith("matches") for each in evidence)
    for each in evidence:
        assert each["code"] == "".join(FILES[each["file"]].splitlines(True)[each["line"] - 1 : each["end_line"]])


def test_a_question_about_the_start_also_gets_what_is_called_first(harbour):
    evidence = harbour.retrieve("Where does the program start?")["evidence"]
    assert ("Berth", "called by serve") in [(each["symbol"], each["how"]) for each in evidence]


def test_a_project_with_nothing_but_one_file_is_toured_too(harbour):
    evidence = harbour.retrieve("Where do I start?", at="main~1")["evidence"]
    assert [each["symbol"] for each in evidence] == ["moor"]


def test_a_tour_names_the_folders(harbour):
    folders = harbour.retrieve("Explain the architecture")["folders"]
    assert [each["path"] for each in folders] == ["src/harbour", "src/harbour/bills", "tests"]


@pytest.mark.parametrize(
    "question",
    ["Where do bills start?", "layout", "What does layout do?", "How is this project tested?", "Who started this?"],
)
def test_a_question_with_a_subject_gets_none(harbour, question):
    assert harbour.retrieve(question)["folders"] == []


@pytest.mark.parametrize(
    "readme",
    [
        f"Harbour\n=======\n\n.. image:: logo.png\n   :alt: A logo of a boat in a harbour\n\n{PURPOSE}\n",
        f'<h1 align="center">The harbour of harbours</h1>\n\n<!-- Left out of the page -->\n<p>{PURPOSE}</p>\n',
        f"[Documentation](d) | [Getting started](g)\n\n```sh\npip install the harbour\n```\n\n{PURPOSE}\n",
        "**Harbour** books [berths](https://b.invalid) for boats,\nand sends their owners the bill.\n",
        "Harbour books [berths] for boats, and sends their owners the bill.\n\n[Berths]: https://b.invalid\n",
        f"{PURPOSE}\n\nYou may also want to read these pages:\n\n- [Tides](t)\n",
    ],
)
def test_the_purpose_is_the_first_prose(readme):
    assert [each.text for each in purpose_of(Tree(corpus_of({"README.md": readme}), ""))] == [PURPOSE]


def test_a_package_of_scripts():
    manifest = {"bin": {"moor": "./dist/cli.js"}, "scripts": {"test": "vitest"}}
    corpus = corpus_of(
        {
            "package.json": json.dumps(manifest, indent=2) + "\n",
            "pnpm-lock.yaml": "a: 1\n",
            "src/cli.ts": "import { moor } from './boats';\nmoor(new Response());\n",
            "src/boats.ts": "interface Response {}\nexport function moor(boat) {}\n",
        }
    )
    tree, graph = Tree(corpus, ""), Graph(corpus)
    assert [each.file for each in entry_points(tree, graph)] == ["src/cli.ts"]
    assert [(each.command, each.how) for each in build_steps(tree)] == [("pnpm run test", "vitest")]
    assert [each.symbol for each in most_used(tree)] == ["moor"]


@pytest.mark.parametrize(
    ("files", "entries"),
    [
        (
            {"a/Cargo.toml": "[package]\n", "a/build.rs": "fn main() {}\n", "a/src/lib.rs": "pub fn moor() {}\n"},
            [("a/src/lib.rs", "")],
        ),
        ({"src/main.c": "int ENTRY(int count) {\n  return 0;\n}\n"}, [("src/main.c", "")]),
        (
            {"Main.java": "class Main {\n  Main() {}\n\n  static void main(String[] given) {}\n}\n"},
            [("Main.java", "Main.main")],
        ),
    ],
)
def test_the_entry_points_of_compiled_languages(files, entries):
    corpus = corpus_of(files)
    assert [(each.file, each.symbol) for each in entry_points(Tree(corpus, ""), Graph(corpus))] == entries


def test_a_badge_in_the_title_is_no_guide_to_building():
    corpus = corpus_of({"README.md": "# Harbour [![Build Status](b.svg)](b)\n\nBoats.\n\n## Building\n\nRun it.\n"})
    assert [each.line for each in build_steps(Tree(corpus, ""))] == [5]
