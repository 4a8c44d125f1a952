"""Names resolve by scope and then by imports. `marked.py` says how to read the cases."""

import pytest

from tests.retrieve.graph.marked import differences, graph_of, unreturned

CASES = {
    "c": {
        "lib/api.h": """
            int shared(int);
            #define LIMIT 4
        """,
        "lib/api.c": """
            #include "api.h"
            #define LOCAL 1
            static int helper(void) { return LIMIT; }  => api.h:LIMIT
            static int hidden(void) { return 0; }
            int shared(int n)
            {
                /* helper() */ puts("helper()"); // helper()
                return helper() + shared(n - 1);  => api.c:helper() api.c:shared()
            }
            int twice(void) { return 0; }
        """,
        "win/port.c": "int twice(void) { return 1; }",
        "app/main.c": """
            #include <lib/api.h>
            static int helper(void) { return '"'; }
            static int (*table[])(void) = { helper };  => main.c:helper
            int run(struct io *io, int (*helper)(void))
            {
                hidden(LOCAL);
                io->shared(helper());
                twice();  => api.c:twice()? port.c:twice()?
                return shared(1);  => api.c:shared() api.h:shared()
            }
        """,
        "tool.py": "def main():\n    shared()",
    },
    "cpp": {
        "a.cpp": """
            namespace geo {
            class Box {
                int area() { return 1; }
                int twice() { return area() + this->area(); }  => a.cpp:geo.Box.area()
            };
            class Ring {
                int area() { return 2; }
            };
            }
            int use() {
                auto text = R"(use() ")";
                geo::Ring ring;  => a.cpp:geo.Ring
                return ring.area();  => a.cpp:geo.Ring.area()
            }
        """
    },
    "python": {
        "src/pkg/__init__.py": "from .core import load  => core.py:load",
        "src/pkg/core.py": '''
            def load(path):
                """Like load(), but open()."""
                return open(path)
            class Store:
                def save(self):
                    return self.flush()  => core.py:Store.flush()
                def flush(self):
                    return save()
            class Cache:
                def flush(self): ...
        ''',
        "src/pkg/json.py": "def load(): ...\ndef open(): ...",
        "app.py": """
            import json
            import pkg.core as engine
            from pkg import load as read  => core.py:load
            from pkg import core
            def main(thing):
                read(load=1)  => core.py:load()
                json.load()
                print(f"{engine.load(1)} load()")  => core.py:load()
                cache = core.Cache()  => core.py:Cache()
                cache.flush()  => core.py:Cache.flush()
                thing.flush()  => core.py:Cache.flush()? core.py:Store.flush()?
            def shadowed(read):
                main = 1
                return read(main)
        """,
    },
    "typescript": {
        "src/util/parse.ts": "export function parse() {}\nexport const LIMIT = 1",
        "src/util/index.ts": "export * from './parse'",
        "src/other.js": "export function parse() {}",
        "src/app.ts": """
            import { parse as read, LIMIT } from './util'  => parse.ts:LIMIT parse.ts:parse
            import * as other from './other.js'
            import { parse } from 'library'
            export function main(LIMIT: number) {
              const quote = /[`'"]/
              parse(LIMIT)
              return `read() ${other.parse()}` + read<string>()  => other.js:parse() parse.ts:parse()
            }
        """,
    },
    "go": {
        "go.mod": "module example.invalid/m",
        "store/open.go": "package store\nfunc Open() {}\ntype DB struct{}\nfunc (d *DB) Close() {}  => open.go:DB",
        "store/more.go": """
            package store
            func (d *DB) Reset() {  => open.go:DB
                d.Close()  => open.go:DB.Close()
                Open()  => open.go:Open()
            }
        """,
        "os/open.go": "package os\nfunc Open() {}\ntype File struct{}\nfunc (f File) Close() {}  => open.go:File",
        "main.go": """
            package main
            import (
                "os"
                db "example.invalid/m/store"
            )
            func main() {
                os.Open(`\\`)
                db.Open()  => open.go:Open()
                Open()
            }
        """,
    },
    "rust": {
        "src/net.rs": "pub fn dial() {}\npub struct Conn;\nimpl Conn {  => net.rs:Conn\n    pub fn new() {}\n}",
        "src/disk.rs": "pub fn dial() {}",
        "src/main.rs": """
            use crate::net::{dial as connect, Conn};  => net.rs:Conn net.rs:dial
            fn main() {
                let quote = '"';
                connect();  => net.rs:dial()
                crate::disk::dial();  => disk.rs:dial()
                Conn::new();  => net.rs:Conn net.rs:Conn.new()
            }
        """,
    },
    "java": {
        "src/a/Util.java": "package a;\npublic class Util {\n  static void go() {}\n}",
        "src/b/Util.java": "package b;\npublic class Util {\n  static void stop() {}\n  static void go() {}\n}",
        "src/c/Main.java": """
            package c;
            import a.Util;  => a/Util.java:Util
            class Main {
              void stop() {}
              void run() {
                stop();  => Main.java:Main.stop()
                Util.go();  => a/Util.java:Util a/Util.java:Util.go()
              }
            }
        """,
    },
    "jsx": {
        "page.tsx": """
            function helper() {}
            function Card() {}
            type Props = {}
            function Page(all: Array<Props>) {  => page.tsx:Props
              const a = <p>It's {helper()}</p>  => page.tsx:helper()
              const b = <Card />  => page.tsx:Card()
              const c = <Card title='helper()'>  => page.tsx:Card()
              </Card>
              return'helper()'
            }
        """
    },
    "go generics": {
        "a.go": """
            package a
            func MapAll[T any](all []T) {}
            var handlers []func()
            func main() {
                MapAll[int](nil)  => a.go:MapAll()
                MapAll[[]map[string]int](nil)  => a.go:MapAll()
                handlers[i]()  => a.go:handlers
            }
        """
    },
    "kotlin": {
        "text/Text.kt": "fun String.slug() = this\nfun trim() = 1\nfun retry(block: () -> Unit) = 1\nopen class Base",
        "app/Main.kt": """
            class Main : Base {  => Text.kt:Base
                fun run(s: String) {
                    s.slug()  => Text.kt:slug()
                    s.trim()
                    if (s.isEmpty()) retry { }  => Text.kt:retry()
                }
            }
        """,
    },
    "swift": {
        "a.swift": """
            let ready = true
            struct Row {}
            func retry(_ block: () -> Void) {}
            func run() -> Row {  => a.swift:Row
                retry { }  => a.swift:retry()
                if ready { }  => a.swift:ready
                return Row { }  => a.swift:Row()
            }
        """
    },
    "csharp": {
        "Util.cs": "namespace Shop.Text;\nclass Util {\n  static void Go() {}\n}",
        "Main.cs": """
            using Shop.Text;
            namespace App;
            class Main {
              void Run() { Util.Go(); }  => Util.cs:Shop.Text.Util Util.cs:Shop.Text.Util.Go()
            }
        """,
    },
    "php": {
        "src/Text/Util.php": "<?php\nnamespace Shop\\Text;\nclass Util {\n  static function go() {}\n}",
        "src/Tax/Util.php": "<?php\nnamespace Shop\\Tax;\nclass Util {\n  static function go() {}\n}",
        "src/rate.php": "<?php\nnamespace App;\nfunction rate() {}",
        "src/main.php": r"""
            <?php
            namespace App;
            use Shop\Text\Util;  => Util.php:Shop.Text.Util
            function run() {
              Util::go();  => Util.php:Shop.Text.Util Util.php:Shop.Text.Util.go()
              rate();  => rate.php:App.rate()
            }
        """,
    },
    "hcl": {
        "app/variables.tf": 'variable "name" {}\nmodule "net" {}',
        "other/variables.tf": 'variable "name" {}\nvariable "size" {}',
        "app/main.tf": """
            resource "b" "logs" {
              name = "${var.name}-logs"  => app/variables.tf:variable.name
              size = var.size
            }
            data "b" "logs" {}
            output "ids" {
              made = b.logs.id  => main.tf:resource.b.logs
              read = data.b.logs.name  => main.tf:data.b.logs
              net = module.net.id  => variables.tf:module.net
            }
        """,
    },
    "shell packages": {
        "a.sh": """
            log() { :; }
            log::info() { :; }
            my-db::info() {
              info x
              log::info x  => a.sh:log.info()
              x="$(my-db::info)"  => a.sh:my-db.info()
            }
            trap log::info EXIT  => a.sh:log.info
        """
    },
    "ruby": {
        "a.rb": """
            class Job
              def ready?
                true
              end
              def run
                puts "ready?" if ready?  => a.rb:Job.ready?()
              end
            end
        """
    },
    "shell": {
        "lib.sh": "LEVEL=1\nlog-it() {\n  echo LEVEL\n}",
        "run.sh": """
            . "$(dirname "$0")/lib.sh"
            log-it start  => lib.sh:log-it()
            [ $# = 0 ] && log-it  => lib.sh:log-it()
            echo 'log-it' # log-it
            echo "$(log-it) $LEVEL"  => lib.sh:LEVEL lib.sh:log-it()
            cat <<END
            log-it isn't run
            END
            trap log-it EXIT  => lib.sh:log-it
        """,
    },
    "cmake": {
        "cmake/helpers.cmake": 'option(WITH_X "x" ON)\nfunction(add_thing name)\nendfunction()',
        "CMakeLists.txt": """
            # add_thing(no)
            if(WITH_X)  => helpers.cmake:WITH_X
              add_thing(yes)  => helpers.cmake:add_thing()
            endif()
        """,
    },
}


@pytest.mark.parametrize("language", CASES)
def test_each_line_uses_what_it_says(language):
    assert differences(CASES[language]) == []


@pytest.mark.parametrize("language", CASES)
def test_users_are_the_reverse_of_uses(language):
    assert unreturned(CASES[language]) == []


def test_files_are_mentioned_by_imports_build_rules_and_documents():
    graph = graph_of(
        {
            "src/io.c": '#include "io.h"\nint f(struct s io) { return io.c; }',
            "src/io.h": "int f();",
            "src/main.c": "int g(struct s io) { return io.c; }\n/* See io.c. */",
            "win/io.c": "int h();",
            "CMakeLists.txt": "add_library(x\n  ${ROOT}/src/io.c studio.c)",
            "README.md": "Edit `io.c`.",
            "pkg/__init__.py": "X = 1",
            "use.py": "import pkg",
        },
    )

    def mentioners(path):
        return [(found.site.path, found.line, found.kind, len(found.paths)) for found in graph.mentioners(path)]

    assert mentioners("src/io.h") == [("src/io.c", 1, "import", 1)]
    assert mentioners("pkg/__init__.py") == [("use.py", 1, "import", 1)]
    assert mentioners("src/io.c") == [
        ("CMakeLists.txt", 2, "path", 1),
        ("README.md", 1, "path", 2),
        ("src/main.c", 2, "path", 1),
    ]
    assert [found.paths for found in graph.mentions("CMakeLists.txt", 1, 2)] == [["src/io.c"]]
