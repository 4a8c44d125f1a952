LIBRARY = """\
#ifdef FAST
/* Quick. */
int parse(void)
{
    return scan();
}
#endif

int scan(void) { return 0; }
"""
SHAPES = """\
class Box:
    side = 1

    def area(self):
        return 1


class Ring:
    def area(self):
        return 2
"""


def rows(reply, name):
    return [(row["file"], row["symbol"], row["line"]) for row in reply[name]]


def test_definitions_and_edges_hold_at_each_commit(tenant, repo):
    first = repo.commit({"lib.c": LIBRARY, "old.c": "int old(void) { return parse(); }\n"})
    main = "void *hook = parse;\n\nint main(void)\n{\n    parse(); parse();\n    return parse();\n}\n"
    repo.commit({"old.c": None, "main.c": main, "README.md": "# Use\n\nCall parse(), in lib.c.\n", "b.txt": "sparse\n"})
    tenant.index(repo)

    reply = tenant.get("/api/symbol/parse")
    assert rows(reply, "definitions") == [("lib.c", "parse", 3)]
    assert reply["definitions"][0]["condition"] == "defined(FAST)"
    assert rows(reply, "callers") == [("main.c", "main", 5), ("main.c", "main", 6)]
    assert rows(reply, "referrers") == [("main.c", "hook", 1)]
    assert rows(reply, "calls") == [("lib.c", "scan", 9)]
    assert rows(reply, "mentions") == [("README.md", "Use", 3)]
    paged = tenant.get("/api/symbol/parse", limit=1, offset=1)
    assert rows(paged, "callers") == [("main.c", "main", 6)]
    assert paged["totals"]["callers"] == 2
    assert rows(tenant.get("/api/symbol/parse", at=first), "callers") == [("old.c", "old", 1)]
    assert rows(tenant.get("/api/symbol/lib.c"), "mentions") == [("README.md", "Use", 3)]
    absent = tenant.get("/api/symbol/main", to_commit=first[:8])
    assert absent["definitions"] == []
    assert absent["commit"] == first
    assert len(absent["warnings"]) == 1


def test_a_common_name_loses_no_definition_and_no_caller(tenant, repo):
    files = {f"impl{n}/a.c": "int common(void) { return 0; }\n" for n in range(8)}
    repo.commit(files | {f"use/{n}.c": f"int use{n}(void) {{ return common(); }}\n" for n in range(40)})
    tenant.index(repo)
    reply = tenant.get("/api/symbol/common")
    assert len(reply["definitions"]) == 8
    assert len(reply["callers"]) == 0
    assert len(reply["possible_callers"]) == 40
    assert len(tenant.get("/api/symbol/common", file="impl3")["definitions"]) == 1


def test_what_is_only_possible_is_listed_apart(tenant, repo):
    more = "from shapes import Box\n\n\nclass Cube(Box):\n    def area(self):\n        return 6\n\n\n"
    uses = "def sure():\n    Cube().area()\ndef through(box: Box):\n    box.area()\ndef guess(any):\n    any.area()\n"
    repo.commit({"shapes.py": SHAPES, "more.py": more + uses})
    tenant.index(repo)
    cube = tenant.get("/api/symbol/Cube.area")
    assert rows(cube, "callers") == [("more.py", "sure", 10)]
    possible = [(row["symbol"], row["how"]) for row in cube["possible_callers"]]
    assert possible == [("through", "dispatch"), ("guess", "member")]
    assert rows(tenant.get("/api/symbol/Box.area"), "implementations") == [("more.py", "Cube.area", 5)]
    through = tenant.get("/api/symbol/through")
    assert rows(through, "calls") == [("shapes.py", "Box.area", 4)]
    assert rows(through, "possible_calls") == [("more.py", "Cube.area", 5)]


def test_a_pointer_in_a_struct_is_found_though_it_is_no_symbol(tenant, repo):
    text = "struct ops {\n    int (*read)(void);\n};\nint disk(void) { return 0; }\nstruct ops all = { disk };\n"
    repo.commit({"a.c": text + "int pull(struct ops *from) { return from->read(); }\n"})
    tenant.index(repo)
    reply = tenant.get("/api/symbol/ops.read")
    assert rows(reply, "definitions") == [("a.c", "ops.read", 2)]
    assert rows(reply, "callers") == [("a.c", "pull", 6)]
    assert rows(reply, "implementations") == [("a.c", "disk", 4)]


def test_a_body_by_any_spelling(tenant, repo):
    repo.commit({"geo/shapes.py": SHAPES, "logo.png": b"\x89PNG\0\0"})
    tenant.index(repo)
    for name in ("Box.area", "Box::area"):
        assert rows(tenant.get(f"/api/symbol/{name}"), "definitions") == [("geo/shapes.py", "Box.area", 4)]
    assert len(tenant.get("/api/symbol/area")["definitions"]) == 2

    lines = SHAPES.splitlines(keepends=True)
    spans = {
        "Box": (1, 5),
        "Ring::area": (9, 10),
        "shapes.py:5": (4, 5),
        "shapes.py:Ring": (8, 10),
        "shapes.py": (1, 10),
    }
    for name, (line, end_line) in spans.items():
        body = tenant.get("/api/body", name=name)
        assert (body["line"], body["end_line"], body["code"]) == (line, end_line, "".join(lines[line - 1 : end_line]))
        assert tenant.get("/api/body", def_key=body["def_key"]) == body

    ambiguous = tenant.http.get("/api/body?name=area")
    assert ambiguous.status_code == 409
    assert "geo/shapes.py:4  method Box.area\n  geo/shapes.py:9  method Ring.area" in ambiguous.json()["detail"]
    assert "skipped as binary" in tenant.http.get("/api/body?name=logo.png").json()["detail"]


def test_a_huge_body_comes_in_pages(tenant, repo):
    text = "".join(f"line {number} {'of text ' * 12}\n" for number in range(12_000))
    repo.commit({"big.txt": text})
    tenant.index(repo)
    first = tenant.get("/api/body", name="big.txt")
    assert f"offset {first['end_line']}" in first["warnings"][0]
    assert first["code"] + tenant.get("/api/body", name="big.txt", offset=first["end_line"])["code"] == text
