"""What a change breaks. A line that ends in `<- rule` must get that finding, and no other line any."""

import re
from textwrap import dedent

import pytest

from gyrus_retrieve.findings.breakage import broken_by
from gyrus_retrieve.findings.comparison import Comparison
from tests.retrieve.graph.marked import graph_of

MARK = re.compile(r" +<- ([\w-]+)$", re.MULTILINE)
EDIT = re.compile(r"«(.*?)→(.*?)»", re.DOTALL)  # before, and after

CASES = {
    "python parameters": {
        "lib.py": """
            def grown(a«→, b»): ...
            def defaulted(a«→, b=1»): ...
            def renamed(a, «size→count»=1): ...
            def closed(a, «→*, »b=1): ...
            def shrunk(«*→»a): ...
            def opened(a, «b=1→**options»): ...
            «→@inject»
            def wrapped(a«→, db»): ...
        """,
        "use.py": """
            import lib
            from lib import grown as alias
            def run(more):
                lib.grown(1)  <- call-mismatch
                alias("a, b")  <- call-mismatch
                lib.grown(*more)
                lib.grown(1, **more)
                lib.defaulted(1)
                lib.renamed(1, 2)
                lib.renamed(  <- call-mismatch
                    1,  # count=2
                    size=2,
                )
                lib.closed(1, b=2)
                lib.closed(1, 2)  <- call-mismatch
                lib.shrunk(1, 2)  <- call-mismatch
                lib.opened(1, b=2)
                lib.wrapped(1)
                more.grown(1)
                with raises(TypeError):
                    lib.grown(1)
        """,
    },
    "python classes": {
        "a.py": """
            class Box:
                def __init__(self«→, size»): ...
                def fill(self«, a→»): ...
            class Crate(Box): ...
            @dataclass
            class Point:
                x: int
                «→y: int»
            def run(box: Box):
                Crate()  <- call-mismatch
                box.fill(1)  <- call-mismatch
                Box.fill(box)
                Point(1)  <- call-mismatch
        """,
    },
    "python names": {
        "pkg/__init__.py": "",
        "pkg/old.py": "«x = 1→»",
        "pkg/lib.py": """
            «import os→»
            from library import Widget
            «def gone(): ...→»
            «def open(): ...→»
            class Base:
                «→def lifted(self): ...»
                pass
            class Own(Base):
                «def lost(self): ...→»
                «def lifted(self): ...→»
                pass
            class View(Widget):
                «def draw(self): ...→»
                pass
            def run(unknown):
                os.getcwd()  <- removed-symbol
                open()
                Own().lost()  <- removed-symbol
                Own().lifted()
                View().draw()
                unknown.lost()
        """,
        "use.py": """
            from pkg.lib import gone  <- removed-symbol
            from pkg.old import x  <- removed-symbol
            try:
                from pkg.lib import gone
            except ImportError:
                pass
        """,
        "conftest.py": "import pytest\n«@pytest.fixture\ndef client(): ...→»",
        "test_a.py": "def test_a(client): ...  <- removed-symbol",
    },
    "python abstract methods": {
        "a.py": """
            from abc import ABC, abstractmethod
            class Store(ABC):
                «→@abstractmethod»
                def close(self): ...
            class Disk(Store):  <- missing-member
                pass
            class Memory(Store):
                def close(self): ...
        """,
    },
    "typescript": {
        "lib.ts": """
            export const grown = (a: Map<string, number>«→, b: number») => a
            export function optional(a: number«→, b?: number») {}
            «export function gone() {}→»
            export interface Store {
              open(): void
              «→close(): void»
              «→flush?(): void»
            }
        """,
        "use.ts": """
            import { grown, optional, Store } from './lib'
            import { gone } from './lib'  <- removed-symbol
            grown(new Map())  <- call-mismatch
            grown(...all)
            optional(1)
            class Disk implements Store {  <- missing-member
              open() {}
            }
            abstract class Partly implements Store {}
        """,
    },
    "javascript": {
        "a.js": """
            function grown(a«→, b») {}
            function shrunk(a«, b→») {}
            grown(1)
            shrunk(1, 2)  <- call-mismatch
        """,
    },
    "go": {
        "go.mod": "module example.org/m",
        "a.go": """
            package m
            func grown(a«→, b» int) {}
            func many(a int«→, rest ...int») {}
            «func gone() {}→»
            «func min(a, b int) int { return a }→»
            «func moved() {}→»
            type Store interface {
                Open()
                «→Close()»
            }
        """,
        "b.go": """
            package m
            «→func moved() {}»
            type disk struct{}  <- missing-member
            func (d *disk) Open() {}
            type door struct{}
            func (d *door) Open() {}
            type cloud struct{}  <- missing-member
            func (c cloud) Open() {}
            var _ Store = (*disk)(nil)
            func keep(s Store) {}
            func run() {
                keep(cloud{})
                grown(1)  <- call-mismatch
                grown(pair())
                many(1)
                gone()  <- removed-symbol
                min(1, 2)
                moved()
            }
        """,
    },
    "java": {
        "p/Lib.java": """
            package p;
            class Lib {
              «→Lib(int size) {}»
              void put(int a) {}
              «void put(int a, int b) {}→»
              void log(String a«, String b→, String... rest») {}
              «public String toString() { return ""; }→»
              «void gone() {}→»
            }
            interface Store {
              «→void close();»
              «→default void flush() {}»
            }
        """,
        "p/Bean.java": """
            package p;
            «→import lombok.Getter;»
            «→@Getter» class Bean {
              int size;
              «int getSize() { return size; }→»
            }
        """,
        "p/Use.java": """
            package p;
            class Use implements Store {  <- missing-member
              void run(Lib lib, Bean bean) {
                bean.getSize();
                new Lib();  <- call-mismatch
                lib.put(1);
                lib.put(1, 2);  <- call-mismatch
                lib.log("a", "b");
                lib.toString();
                lib.gone();  <- removed-symbol
              }
            }
        """,
    },
    "rust": {
        "src/lib.rs": """
            struct Pot;  <- missing-member
            impl Pot {
                fn fill(&self«→, litres: u8») {}
            }
            trait Store {
                «→fn close(&self);»
                «→fn flush(&self) {}»
            }
            impl Store for Pot {}
            fn run(pot: Pot) {
                pot.fill();  <- call-mismatch
                Pot::fill(&pot, 1);
            }
        """,
    },
    "c": {
        "a.h": """
            int grown(«void→int a»);
            «#define GONE 1→»
            #ifndef HAVE_STRDUP
            «char *strdup(const char *s);→»
            #endif
        """,
        "a.c": """
            #include "a.h"
            int run(void) {
              strdup("");
              grown();  <- call-mismatch
              return GONE;  <- removed-symbol
            }
        """,
    },
}


def version(files, side):
    """A file that an edit empties is deleted."""
    texts = {path: EDIT.sub(rf"\{side}", MARK.sub("", text)) for path, text in files.items()}
    return graph_of({path: text for path, text in texts.items() if text or not files[path]})


@pytest.mark.parametrize("name", CASES)
def test_just_the_marked_lines_are_broken(name):
    files = CASES[name]
    change = Comparison(version(files, 1), version(files, 2), [path for path in files if "«" in files[path]])
    marked = {
        (path, number, mark[1])
        for path, text in files.items()
        for number, line in enumerate(dedent(EDIT.sub(r"\2", text)).strip().split("\n"), 1)
        if (mark := MARK.search(line))
    }
    assert {(each.path, each.line, each.rule) for each in broken_by(change)} == marked
