"""Members resolve by the types that the code declares or makes evident. `marked.py` says how to read the cases."""

import pytest

from tests.retrieve.graph.marked import differences, unreturned

CASES = {
    "python": {
        "pkg/shapes.py": """
            from typing import Generic, Optional, Self, TypeVar
            class Base:
                def __init__(self): ...
                def copy(self) -> Self: ...
                def area(self): ...
            class Box(Base):  => shapes.py:Base
                def __init__(self):
                    super().__init__()  => shapes.py:Base.__init__()
                def area(self): ...
                def __enter__(self):
                    return self
                @classmethod
                def unit(cls):
                    return cls()  => shapes.py:Box.__init__()
            class Ring(Base): ...  => shapes.py:Base
            T = TypeVar("T")
            class Shelf(Generic[T]):  => shapes.py:T
                def top(self) -> T: ...  => shapes.py:T
        """,
        "pkg/use.py": """
            from . import shapes
            from .shapes import *
            class Room:
                def __init__(
                    self, boxes: "list[Box]", named: dict[str, Box],  => shapes.py:Box
                    shelf: Shelf[Box] | None  => shapes.py:Box shapes.py:Shelf
                ):
                    self._ring = shapes.Ring()  => shapes.py:Ring() shapes.py:Base.__init__() use.py:Room._ring
                    shelf.top().area()  => shapes.py:Shelf.top() shapes.py:Box.area()
                    [each.area() for each in boxes]  => shapes.py:Box.area()
                    for _, each in named.items():
                        each.copy().area()  => shapes.py:Base.copy() shapes.py:Box.area()
                    named.copy()
                @property
                def ring(self):
                    return self._ring  => use.py:Room._ring
                def measure(self, thing):
                    self.ring.area()  => use.py:Room.ring shapes.py:Base.area()
                    if isinstance(thing, Box):  => shapes.py:Box
                        thing.area()  => shapes.py:Box.area()
                    thing.area()  => shapes.py:Base.area()? shapes.py:Box.area()?
                    with Box.unit() as shape:  => shapes.py:Box shapes.py:Box.unit()
                        shape.area()  => shapes.py:Box.area()
                    shape = self.ring  => use.py:Room.ring
                    shape.area()  => shapes.py:Base.area()
        """,
        "tests/conftest.py": """
            import pytest
            from pkg import shapes
            @pytest.fixture
            def box():
                yield shapes.Box.unit()  => shapes.py:Box shapes.py:Box.unit()
        """,
        "tests/unit/test_box.py": "def test_area(box):\n    box.area()  => shapes.py:Box.area()",
    },
    "typescript": {
        "src/router.ts": """
            export class Context { text() {} }
            type Handler<C> = (context: C) => void
            export interface Router<T> {
              match(path: string): T[]
            }
            export class Reply {
              send() {}
            }
            export default class App {
              #router!: Router<Reply>  => router.ts:Router router.ts:Reply
              constructor(private last?: Reply) {}  => router.ts:Reply
              #log() {}
              get(handler: Handler<Reply>): this {  => router.ts:Handler router.ts:Reply
                this.#log()  => router.ts:App.#log()
                const all = this.#router.match('/')  => router.ts:App.#router router.ts:Router.match()
                all.forEach((found) => found.send())  => router.ts:Reply.send()
                this.last?.send()  => router.ts:App.last router.ts:Reply.send()
              }
              async load(): Promise<Map<string, Reply>> {}  => router.ts:Reply
            }
        """,
        "src/main.ts": """
            import Server from './router.js'  => router.ts:App
            class Mine extends Server {  => router.ts:App
              constructor() {
                super()  => router.ts:App.constructor()
              }
              own() {}
            }
            async function main() {
              const app = new Mine()  => main.ts:Mine() main.ts:Mine.constructor()
              app.get((reply) => reply.send()).own()  => router.ts:App.get() router.ts:Reply.send() main.ts:Mine.own()
              const replies = await app.load()  => router.ts:App.load()
              replies.get('a')!.send()  => router.ts:Reply.send()
            }
        """,
    },
    "commonjs": {
        "doors.js": "exports.open = function () {}\nmodule.exports.shut = () => {}",
        "lamp.js": "function dim() {}\nmodule.exports = {\n  light() {},\n  lower: dim,  => lamp.js:dim\n}",
        "bell.js": """
            function Bell() {}
            Bell.prototype.ring = function () {}  => bell.js:Bell
            module.exports = Bell  => bell.js:Bell
        """,
        "house.js": """
            const doors = require('./doors')
            const { light, lower: fade } = require('./lamp')
            const Chime = require('./bell')
            function enter() {
              doors.open()  => doors.js:exports.open()
              require('./doors').shut()  => doors.js:module.exports.shut()
              light()  => lamp.js:module.exports.light()
              fade()  => lamp.js:dim()
              new Chime().ring()  => bell.js:Bell() bell.js:Bell.ring()
            }
        """,
    },
    "workspaces": {
        "tsconfig.base.json": '{ // shared\n "compilerOptions": {"paths": {"~app/*": ["./apps/web/src/*"],}} }',
        "libs/ids/package.json": '{"name": "@acme/ids", "exports": {".": {"import": "./dist/main.js"}}}',
        "libs/ids/src/main.ts": "export { fresh as mint } from './fresh'  => fresh.ts:fresh",
        "libs/ids/src/fresh.ts": "export function fresh() {}",
        "apps/web/src/dates.ts": "export function today() {}",
        "apps/web/src/ui/card.ts": "export function card() {}",
        "apps/web/page.ts": """
            import { mint } from '@acme/ids'  => fresh.ts:fresh
            import { today } from '~app/dates'  => dates.ts:today
            import { fresh } from '@other/ids'
            import { card } from 'bundled/ui/card'  => card.ts:card?
            mint()  => fresh.ts:fresh()
            today()  => dates.ts:today()
            fresh()
            card()  => card.ts:card()?
        """,
    },
    "go": {
        "a.go": """
            package a
            import "os"
            type Log struct{}
            func (l *Log) Close() {}  => a.go:Log
            type Store struct {
                *Log  => a.go:Log
                byName map[string][]*Log  => a.go:Log
            }
            func open() (*Store, error) {}  => a.go:Store
            func use(thing any) {
                store, _ := open()  => a.go:open()
                store.Close()  => a.go:Log.Close()
                for _, log := range store.byName["a"] {  => a.go:Store.byName
                    log.Close()  => a.go:Log.Close()
                }
                switch found := thing.(type) {
                case *Log:  => a.go:Log
                    found.Close()  => a.go:Log.Close()
                }
                file, _ := os.Open("a")
                file.Close()
            }
        """
    },
    "cpp": {
        "shape.h": """
            namespace geo {
            class Shape {
            public:
                Shape(int sides);
                virtual int area() const;
                void grow(int by);
                void grow(int x, int y);
            };
            }
        """,
        "shape.cc": """
            #include "shape.h"
            namespace geo {
            int Shape::area() const {  => shape.h:geo.Shape
                grow(1);  => shape.h:geo.Shape.grow()
            }
            }
        """,
        "main.cc": """
            #include "shape.h"
            using namespace geo;
            void run(std::vector<std::unique_ptr<Shape>> &all) {  => shape.h:geo.Shape
                for (const auto &each : all) each->area();  => shape.h:geo.Shape.area() shape.cc:geo.Shape.area()
                auto *made = new Shape(3);  => shape.h:geo.Shape() shape.h:geo.Shape.Shape()
                made->grow(1, 2);  => shape.h:geo.Shape.grow()
            }
        """,
    },
    "c macros": {
        "a.c": """
            int fail(int code) { return code; }
            #define CHECK(fail_if) /* fail() */ \\
                if (fail_if) fail(1)  => a.c:fail()
            int run(void) {
            #ifdef FAST
                if (run()) {  => a.c:run()
            #else
                CHECK(0);  => a.c:CHECK()
            #endif
                }
            }
        """
    },
    "c linking": {
        "lock.h": "#ifdef THREADS\nvoid lock(void);\n#else\n#define lock() 0\n#endif",
        "lock.c": '#include "lock.h"\nvoid lock(void) {}',
        "compat.c": "#ifdef OLD\nchar *strdup(char *text) { return 0; }\n#endif",
        "main.c": """
            #include <string.h>
            #include "lock.h"
            int main(void) {
                lock();  => lock.h:lock() lock.c:lock()
                strdup("");  => compat.c:strdup()?
            }
        """,
    },
    "a namespace that a macro opens": {
        "lib.h": """
            #define LIB_BEGIN_NAMESPACE namespace lib {
            LIB_BEGIN_NAMESPACE
            inline int parse() { return 1; }
        """,
        "main.cc": '#include "lib.h"\nint main() { return lib::parse(); }  => lib.h:parse()',
    },
    "java": {
        "a/Item.java": """
            package a;
            public class Item {
              Item() {}
              Item(int size) {
                this();  => Item.java:Item.Item()
              }
              void ship() {}
            }
        """,
        "a/Box.java": "package a;\npublic class Box<T> {\n  T take() {}\n}",
        "b/Main.java": """
            package b;
            import a.*;
            import java.util.List;
            class Main extends Box<Item> {  => Box.java:Box Item.java:Item
              List<Item> items;  => Item.java:Item
              void run() {
                take().ship();  => Box.java:Box.take() Item.java:Item.ship()
                for (var item : items) item.ship();  => Main.java:Main.items Item.java:Item.ship()
                items.forEach(item -> item.ship());  => Main.java:Main.items Item.java:Item.ship()
                items.take();  => Main.java:Main.items
                new Item(1);  => Item.java:Item() Item.java:Item.Item()
              }
            }
        """,
    },
    "rust": {
        "core/Cargo.toml": '[package]\nname = "my-core"',
        "core/src/lib.rs": "mod net;\npub use self::net::*;",
        "core/src/net.rs": """
            pub trait Close {
                fn close(&self) {}
            }
            pub struct Conn { send: bool }
            impl Close for Conn {}  => net.rs:Close net.rs:Conn
            impl Conn {  => net.rs:Conn
                pub fn open() -> Result<Self, ()> {}
                pub fn send(&self) {}
            }
        """,
        "app/src/main.rs": """
            use my_core::Conn;  => net.rs:Conn
            enum Link {
                Tcp(Box<Conn>),  => net.rs:Conn
            }
            impl Link {  => main.rs:Link
                fn send(&self) {
                    match self {
                        Link::Tcp(conn) => conn.send(),  => main.rs:Link main.rs:Link.Tcp net.rs:Conn.send()
                    }
                }
            }
            fn main() {
                let conn = Conn::open()?;  => net.rs:Conn net.rs:Conn.open()
                assert!(conn.close());  => net.rs:Close.close()
            }
        """,
    },
    "csharp": {
        "Usings.cs": "global using Shop;",
        "Cart.cs": "namespace Shop;\npartial class Cart {\n  public Cart Add<T>(T item) {}  => Cart.cs:Shop.Cart\n}",
        "More.cs": """
            namespace Shop;
            partial class Cart {
              public void Pay() { this.Add(1); }  => Cart.cs:Shop.Cart.Add()
            }
            static class Extras {
              public static void Empty(this Cart cart) {}  => More.cs:Shop.Cart
            }
        """,
        "Main.cs": """
            class Main {
              Cart Current { get; }  => Cart.cs:Shop.Cart More.cs:Shop.Cart
              void Run() {
                var cart = Current.Add<int>(1);  => Main.cs:Main.Current Cart.cs:Shop.Cart.Add()
                cart?.Pay();  => More.cs:Shop.Cart.Pay()
                cart.Empty();  => More.cs:Shop.Extras.Empty()
              }
            }
        """,
    },
    "kotlin": {
        "a/Cart.kt": """
            package a
            class Cart {
                fun pay() {}
                companion object {
                    fun empty(): Cart = TODO()  => Cart.kt:Cart
                }
            }
        """,
        "b/Main.kt": """
            package b
            import a.Cart as Basket  => Cart.kt:Cart
            class Main(val kept: Basket?) {  => Cart.kt:Cart
                fun run() {
                    val cart = Basket.empty()  => Cart.kt:Cart Cart.kt:Cart.empty()
                    cart.pay()  => Cart.kt:Cart.pay()
                    kept?.pay()  => Main.kt:Main.kept Cart.kt:Cart.pay()
                }
            }
        """,
    },
    "swift": {
        "Cart.swift": "class Cart {\n    init(size: Int) {}\n    func pay() {}\n}",
        "More.swift": """
            extension Cart {  => Cart.swift:Cart
                func twice(other: Cart?) {  => Cart.swift:Cart
                    pay()  => Cart.swift:Cart.pay()
                    other?.pay()  => Cart.swift:Cart.pay()
                    let made = Cart(size: 1)  => Cart.swift:Cart() Cart.swift:Cart.init()
                    made.twice(other: nil)  => More.swift:Cart.twice()
                }
            }
        """,
    },
    "php": {
        "Cart.php": "<?php\nnamespace Shop;\nclass Cart {\n  function __construct() {}\n  function pay() {}\n}",
        "Main.php": r"""
            <?php
            namespace App;
            class Main extends \Shop\Cart {  => Cart.php:Shop.Cart
              function __construct(private \Shop\Cart $kept) {  => Cart.php:Shop.Cart
                parent::__construct();  => Cart.php:Shop.Cart.__construct()
                $this->kept->pay();  => Main.php:App.Main.kept Cart.php:Shop.Cart.pay()
                $made = new Main();  => Main.php:App.Main() Main.php:App.Main.__construct()
                $made->pay();  => Cart.php:Shop.Cart.pay()
              }
            }
        """,
    },
    "ruby": {
        "cart.rb": """
            module Shop
              module Paying
                def pay; end
              end
              class Cart
                include Paying  => cart.rb:Shop.Paying
                def initialize; end
              end
            end
        """,
        "main.rb": """
            module Shop
              class Till
                def open
                  @cart = Cart.new  => cart.rb:Shop.Cart() cart.rb:Shop.Cart.initialize()
                end
                def close(thing)
                  @cart.pay  => cart.rb:Shop.Paying.pay()
                  open.pay  => main.rb:Shop.Till.open() cart.rb:Shop.Paying.pay()
                  thing.pay  => cart.rb:Shop.Paying.pay()?
                end
              end
            end
        """,
    },
    "without a grammar": {
        "Makefile": """
            FLAGS = -O2
            define compile
            \tcc $(FLAGS)  => Makefile:FLAGS
            endef
            all: app  => Makefile:app
            app:
            \t$(call compile,all)  => Makefile:compile()
        """,
        "a.m4": "AC_DEFUN([MY_CHECK], [:])",
        "configure.ac": "dnl MY_CHECK\nMY_CHECK  => a.m4:MY_CHECK()",
        "a.sql": """
            create table shop.orders (id int);
            create function total() returns int as $$
              select count(*) from orders  => a.sql:shop.orders
            $$;
            select total(), 'total()';  => a.sql:total()
        """,
        "start.S": "start:\n\tcall setup  => setup.c:setup()",
        "setup.c": "void setup(void) { start(); }  => start.S:start()",
        "Dockerfile": "ARG TAG=1\nRUN echo ${TAG} TAG  => Dockerfile:TAG",
    },
}


@pytest.mark.parametrize("language", CASES)
def test_each_line_uses_what_it_says(language):
    assert differences(CASES[language]) == []


@pytest.mark.parametrize("language", CASES)
def test_users_are_the_reverse_of_uses(language):
    assert unreturned(CASES[language]) == []
