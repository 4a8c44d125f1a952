"""Paths that hold brackets or wildcards, wherever a file or a glob is taken."""

import pytest

from gyrus_retrieve.lookups.paths import path_filter
from gyrus_shared.source.globs import compile_globs

CATCH_ALL = "site/(shop)/[[...my-path]]/view.ts"
PATHS = [
    *(CATCH_ALL, "site/[id]/view.ts", "site/i/view.ts", "site/[id].vue", "site/d.vue", "site/[city]/map.js"),
    *("site/c/map.js", "scan[1].txt", "scan1.txt", "why?.md", "whyX.md", "a.c", "b.h", "Bin/x", "#draft"),
]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (CATCH_ALL, [CATCH_ALL]),
        ("[[...my-path]]", [CATCH_ALL]),
        ("site/**/[[...my-path]]/*.ts", [CATCH_ALL]),
        ("site/[id]/view.ts", ["site/[id]/view.ts"]),
        ("site/**/[id]/*.ts", ["site/[id]/view.ts"]),
        ("[id]/*.[jt]s", ["site/[id]/view.ts"]),
        ("[id].vue", ["site/[id].vue"]),
        ("[city]/*.js", ["site/[city]/map.js"]),
        ("scan[1].txt", ["scan[1].txt"]),
        ("scan[0-9].txt", ["scan1.txt"]),
        ("why?.md", ["why?.md"]),
        ("*.[ch]", ["a.c", "b.h"]),
        ("[ab].*", ["a.c", "b.h"]),
        ("[idx]/view.ts", []),
    ],
)
def test_the_file_filter_prefers_a_name_that_exists(written, expected):
    assert list(filter(path_filter(written, PATHS), PATHS)) == expected


@pytest.mark.parametrize(
    ("globs", "expected"),
    [
        ([CATCH_ALL], [CATCH_ALL]),
        (["site/[id]/"], ["site/[id]/view.ts"]),
        ([r"site/\[id\]/"], ["site/[id]/view.ts"]),
        (["*.vue", "![id].vue"], ["site/d.vue"]),
        (["*.[hc]"], ["a.c", "b.h"]),
        (["[Bb]in/"], ["Bin/x"]),
        (["[a-bA-B].?"], ["a.c", "b.h"]),
        (["./Bin"], ["Bin/x"]),
        (["#draft"], ["#draft"]),
    ],
)
def test_globs_for_indexing_take_route_parameters_as_written(globs, expected):
    assert list(filter(compile_globs(globs).match_file, PATHS)) == expected


def test_every_look_up_takes_such_a_path(tenant, repo):
    view = "export function view() {\n  return 'basket';\n}\n"
    added = repo.commit({CATCH_ALL: view})
    repo.commit({"site/[id]/view.ts": view, "site/i/view.ts": view})
    tenant.index(repo, exclude=["site/[id]/"])

    def files(route, rows, **query):
        return [row["file"] for row in tenant.get(route, **query)[rows]]

    assert files("/api/grep", "rows", pattern="basket") == [CATCH_ALL, "site/i/view.ts"]
    assert files("/api/grep", "rows", pattern="basket", file=CATCH_ALL, include_hist=True) == [CATCH_ALL]
    assert files("/api/symbol/view", "definitions", file=CATCH_ALL) == [CATCH_ALL]
    assert set(files("/api/changes", "changes", file=CATCH_ALL)) == {CATCH_ALL}
    assert [step["commit"] for step in tenant.get("/api/timeline", file=CATCH_ALL)["commits"]] == [added]
    assert tenant.get("/api/body", name=f"{CATCH_ALL}:view")["file"] == CATCH_ALL
    assert tenant.retrieve(CATCH_ALL)["evidence"][0]["how"] == f"the file {CATCH_ALL}"
    assert tenant.retrieve(f"Error\n    at view (/srv/{CATCH_ALL}:2:3)")["evidence"][0]["file"] == CATCH_ALL
