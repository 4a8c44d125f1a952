"""The file that an import names, or else its package."""

import pytest

from tests.retrieve.graph.marked import graph_of

FILES = {
    "web/a.ts": "import { get } from '@acme/http/client'\nimport './b'\nfunction load() { get() }",
    "web/b.ts": "export {}",
    "py/a.py": "from acme.http import Client\nfrom . import b\ndef load():\n    Client().get()",
    "py/b.py": "X = 1",
    "go.mod": "module example.invalid/m",
    "a.go": 'package m\nimport "example.invalid/http"\nimport "example.invalid/m/b"\nfunc load() { http.Get() }',
    "b/b.go": "package b",
}


@pytest.mark.parametrize(
    ("path", "package", "inside"),
    [
        ("web/a.ts", "@acme/http", "web/b.ts"),
        ("py/a.py", "acme", "py/b.py"),
        ("a.go", "example.invalid/http", "b/b.go"),
    ],
)
def test_an_import_names_files_or_a_package(path, package, inside):
    assert [(found.package, found.paths) for found in graph_of(FILES).imports(path)] == [(package, []), ("", [inside])]
