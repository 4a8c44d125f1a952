"""An import of a package is resolved in the repository that publishes it."""

import pytest

from tests.retrieve.graph.marked import graph_of

PYTHON = {
    "pyproject.toml": '[project]\nname = "acme-http"',
    "src/acme/__init__.py": "from acme.client import Client, connect",
    "src/acme/client.py": """
        class Client:
            def __init__(self):
                pass

            def get(self):
                pass

        def connect(url):
            return Client()
    """,
    "src/acme/other.py": "def connect(url):\n    pass",
}
SCRIPT = {
    "package.json": '{"name": "@acme/http", "exports": {".": "./dist/index.js", "./retry": "./dist/retry.js"}}',
    "src/index.ts": "export { send as post } from './send'\nexport class Client {\n  get() {}\n}",
    "src/send.ts": "export function send() {}",
    "src/retry.ts": "export default function retry() {}",
}
GO = {
    "go.mod": "module example.invalid/acme",
    "web/web.go": """
        package web

        type Client struct{}

        func New() *Client { return &Client{} }

        func (c *Client) Get() {}
    """,
}
GO_USER = 'package app\nimport "example.invalid/{}/web"\nfunc f() {{ {} }}'
RUST = {"Cargo.toml": '[package]\nname = "acme-http"', "src/lib.rs": "pub mod web;", "src/web.rs": "pub fn get() {}"}
JAVA = {"src/com/acme/Client.java": "package com.acme;\npublic class Client {\n  public void get() {}\n}"}
JAVA_USER = "import com.{}.Client;\nclass App {{\n  void f(Client c) {{ c.get(); }}\n}}"
C = {"web.c": "int get(void) { return 0; }\nstatic int own(void) { return 0; }"}


@pytest.mark.parametrize(
    ("published", "name", "path", "text", "expected"),
    [
        (PYTHON, "connect", "a.py", "from acme import connect as c\nc(1)", ["import"]),
        (PYTHON, "connect", "a.py", "import acme.other\nacme.other.connect(1)", []),
        (PYTHON, "connect", "a.py", "from rival import connect\nconnect(1)", []),
        (PYTHON, "Client.get", "a.py", "import acme\nacme.Client().get()", ["import"]),
        (PYTHON, "Client.__init__", "a.py", "import acme\nacme.Client()", ["import"]),
        (PYTHON, "Client.get", "a.py", "import acme\nacme.connect(1).get()", ["member"]),
        (PYTHON, "Client.get", "a.py", "import rival\nrival.connect(1).get()", []),
        (dict([*PYTHON.items()][1:]), "connect", "a.py", "import acme\nacme.connect(1)", []),
        (SCRIPT, "send", "a.ts", "import { post } from '@acme/http'\npost()", ["import"]),
        (SCRIPT, "send", "a.ts", "import { post } from '@rival/http'\npost()", []),
        (SCRIPT, "retry", "a.ts", "import again from '@acme/http/retry'\nagain()", ["import"]),
        (SCRIPT, "Client.get", "a.ts", "import { Client } from '@acme/http'\nnew Client().get()", ["import"]),
        (GO, "New", "a.go", GO_USER.format("acme", "web.New()"), ["import"]),
        (GO, "New", "a.go", GO_USER.format("rival", "web.New()"), []),
        (GO, "Client.Get", "a.go", GO_USER.format("acme", "var c *web.Client; c.Get()"), ["import"]),
        (GO, "Client.Get", "a.go", GO_USER.format("acme", "web.New().Get()"), ["import"]),
        (RUST, "get", "src/main.rs", "use acme_http::web::get;\nfn main() { get() }", ["import"]),
        (JAVA, "Client.get", "App.java", JAVA_USER.format("acme"), ["import"]),
        (JAVA, "Client.get", "App.java", JAVA_USER.format("rival"), []),
        (C, "get", "a.c", "int main(void) { return get(); }", ["name"]),
        (C, "own", "a.c", "int main(void) { return own(); }", []),
    ],
)
def test_a_call_in_another_repository(published, name, path, text, expected):
    home, user = graph_of(published), graph_of({path: text})
    site = home.definitions(name)[0]
    edges = user.importer.users(home.publisher, site, home.publisher.spellings(site))
    assert [edge.how for edge in dict.fromkeys(edges) if edge.kind == "call"] == expected
