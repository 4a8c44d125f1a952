"""What implements a symbol, and where a call through an interface, a base class or a pointer may lead."""

import pytest

from tests.retrieve.graph.marked import graph_of

PYTHON = {
    "base.py": """
        class Shape:
            def area(self): ...
        def total(shape: Shape):
            return shape.area()
    """,
    "all.py": "from base import Shape as Figure",
    "kinds.py": """
        from all import Figure
        class Round(Figure): ...
        class Ring(Round):
            def area(self):
                return super().area()
        class Field:
            def area(self): ...
        def add(): ...
        def drop(): ...
        ACTIONS = {"add": add, "drop": drop}
        def act(name):
            ACTIONS[name]()
        def done(): ...
        def later(callback):
            callback()
        later(done)
    """,
}
TYPESCRIPT = {
    "router.ts": """
        export interface Router {
          match(): void
        }
        export const serve = (router: Router) => router.match()
    """,
    "trie.ts": """
        import type { Router } from './router'
        export class Trie implements Router {
          match() {}
        }
        export const plain: Router = {
          match() {},
        }
        class Other {
          match() {}
        }
    """,
}
GO = {
    "go.mod": "module example.invalid/m",
    "io/io.go": """
        package io
        type Sink interface {
            Put(key string) error
            Flush()
        }
        func Drain(sink Sink) { sink.Put("") }
    """,
    "disk/disk.go": """
        package disk
        type Disk struct{}
        func (d *Disk) Put(key string) error { return nil }
        func (d *Disk) Flush() {}
        type Cached struct{ *Disk }
        type Partial struct{}
        func (p Partial) Put(key string) error { return nil }
        type Other struct{}
        func (o Other) Put(key int) error { return nil }
        func (o Other) Flush() {}
    """,
}
RUST = {
    "src/lib.rs": """
        trait Draw {
            fn draw(&self);
        }
        struct Dot;
        impl Draw for Dot {
            fn draw(&self) {}
        }
        fn show<T: Draw>(shape: &T) { shape.draw() }
    """
}
JAVA = {
    "Task.java": "interface Task {\n  void run();\n}",
    "Job.java": "class Job implements Task {\n  public void run() {}\n  void run(int times) {}\n}",
    "Pool.java": "class Pool {\n  void start(Task task) { task.run(); }\n}",
}
C = {
    "ops.h": """
        typedef struct {
            int size;
            int (*read)(void);
            void (*stop)(void);
        } ops;
    """,
    "disk.c": """
        #include "ops.h"
        static int by_name(void) { return 0; }
        static int by_place(void) { return 0; }
        static int assigned(void) { return 0; }
        static int passed(void) { return 0; }
        static void halt(void) {}
        static ops first = { .read = by_name, .stop = halt };
        static ops others[] = { { 1, by_place, halt } };
        void set(ops *to, int (*reader)(void)) { to->read = reader; }
        void init(ops *to) {
            to->read = &assigned;
            set(to, passed);
        }
    """,
    "use.c": '#include "ops.h"\nint pull(ops *from) { return from->read(); }',
}


def named(graph, name):
    return graph.definitions(name) or graph.fields(name)


@pytest.mark.parametrize(
    ("files", "name", "expected"),
    [
        (PYTHON, "Shape", "Round Ring"),
        (PYTHON, "Shape.area", "Ring.area"),
        (PYTHON, "ACTIONS", "add drop"),
        (TYPESCRIPT, "Router", "Trie plain"),
        (TYPESCRIPT, "Router.match", "Trie.match plain.match"),
        (GO, "Sink", "Disk Cached"),
        (GO, "Sink.Put", "Disk.Put"),
        (RUST, "Draw", "Dot"),
        (RUST, "Draw.draw", "Dot.draw"),
        (JAVA, "Task.run", "Job.run"),
        (C, "ops.read", "by_name by_place assigned passed"),
    ],
)
def test_implementations(files, name, expected):
    graph = graph_of(files)
    assert [site.symbol for site in graph.implementations(*named(graph, name))] == expected.split()


DISPATCHED = [
    (PYTHON, "total", "Ring.area"),
    (PYTHON, "act", "drop"),
    (PYTHON, "later", "done"),
    (TYPESCRIPT, "serve", "Trie.match"),
    (GO, "Drain", "Disk.Put"),
    (RUST, "show", "Dot.draw"),
    (JAVA, "Pool.start", "Job.run"),
    *((C, "pull", name) for name in ("by_name", "by_place", "assigned", "passed")),
]


@pytest.mark.parametrize(("files", "caller", "callee"), DISPATCHED)
def test_a_dispatched_call_is_possible_and_not_resolved(files, caller, callee):
    graph = graph_of(files)
    calls = [edge for edge in graph.users(*graph.definitions(callee)) if edge.kind == "call"]
    assert [(edge.site.symbol, edge.how) for edge in calls] == [(caller, "dispatch")]


@pytest.mark.parametrize(("files", "caller", "callee"), DISPATCHED)
def test_callees_lead_through_dispatch(files, caller, callee):
    graph = graph_of(files)
    edges = graph.callees(graph.definitions(caller)[0])
    assert callee in [target.symbol for edge in edges if edge.how == "dispatch" for target in edge.targets]


def test_an_override_knows_what_it_overrides():
    graph = graph_of(PYTHON)
    assert [site.symbol for site in graph.overridden(*graph.definitions("Ring.area"))] == ["Shape.area"]
