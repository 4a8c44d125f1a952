"""A sample of each language, with its symbols as `first-last kind name[#ordinal][ if condition]`, indented by depth."""

from textwrap import dedent

from gyrus_ingest.outline import outline

CASES = {}


def case(path, text, symbols):
    CASES[path] = (dedent(text).removeprefix("\n"), dedent(symbols).strip("\n").split("\n"))


def describe(path, text):
    """Each symbol with the lines of its body: its head and the run of deeper pieces after it."""
    pieces = outline(path, text).pieces
    rows, line = [], 1
    for index, piece in enumerate(pieces):
        if piece.head:
            end = next((i for i in range(index + 1, len(pieces)) if pieces[i].depth <= piece.depth), len(pieces))
            last = line - 1 + sum(part.text.count("\n") for part in pieces[index:end])
            ordinal = f"#{piece.ordinal}" if piece.ordinal else ""
            condition = f" if {piece.condition}" if piece.condition else ""
            rows.append(f"{'  ' * piece.depth}{line}-{last} {piece.kind} {piece.symbol}{ordinal}{condition}")
        line += piece.text.count("\n")
    return rows


case(
    "plain.c",
    r"""
    // SPDX-License-Identifier: MIT
    #define LIMIT 10
    #include <stdio.h>

    /* A point
     * in the plane. */
    typedef struct point {
        int x, y;
        void (*draw)(struct point *self);
    } point_t;

    enum colour { RED, GREEN };
    typedef int (*compare_fn)(const void *, const void *);
    static const char *const names[] = {
        "}", "{",
    };
    int count = 0; /* trailing */
    int größe(void);

    /// Adds.
    static inline int
    add(int a, int b)
    {
        return a + '}';
    }

    #define SWAP(a, b) do { \
        swap(a, b); \
    } while (0)
    void (*handler(int signal))(int) { return 0; }
    struct point *origin(void) { return 0; }
    int first; int second;
    static struct { int a; } table[] = { {1}, {2} };
    """,
    """
    2-2 macro LIMIT
    5-10 struct point_t
    12-12 enum colour
    13-13 type compare_fn
    14-16 constant names
    17-17 variable count
    18-18 prototype größe
    20-25 function add
    27-29 macro SWAP
    30-30 function handler
    31-31 function origin
    32-32 variable first
    33-33 variable table
    """,
)

case(
    "macros.h",
    r"""
    #ifndef MACROS_H
    #define MACROS_H
    #ifdef __cplusplus
    extern "C" {
    #endif
    LIB_BEGIN_DECLS

    status_t LIB_EXPORT LIB_THREADSAFE
    lib_open(const char *path UNUSED);
    extern LIB_API(int) lib_close(int fd) lib_nothrow LIB_NONNULL(1);
    __attribute__((noreturn))
    void die(void);
    lib_printf(1, 2) void say(const char *format, ...);
    LIB_EXPORT extern const type_t LIB_TYPES[4];
    static int spare UNUSED;
    struct PACKED header { LIST_ENTRY(header) next; };
    typedef LIST_HEAD(list, header) header_list;
    GENERATE_LIST(list, header)

    DECLARE_LOCK(lock);
    START_TEST(opens) {
        check(1);
    } END_TEST

    TEST(Suite, Closes)
    {
    }
    END_TEST
    int old_style(a, b)
        int a;
        char *b;
    {
        return a;
    }
    INLINABLE(int twice(int a), {
        return 2 * a;
    })
    BOOL WINAPI RUN(int a) { return a; }
    ENCODER(Byte) { return 1; }
    typedef struct {
        lib_atomic(int) level;
    #   define LEVEL_MAX 9
    } options;
    DECLARE_NEW(options)
    DECLARE_FREE(options)
    #define OPTIONS_VERSION 2
    #ifdef __cplusplus
    }
    #endif
    #endif
    """,
    """
    8-9 prototype lib_open
    10-10 prototype lib_close
    11-12 prototype die
    13-13 prototype say
    14-14 constant LIB_TYPES
    15-15 variable spare
    16-16 struct header
    17-17 type header_list
    21-23 function opens
    25-27 function Suite.Closes
    29-34 function old_style
    35-37 function twice
    38-38 function RUN
    39-39 function ENCODER.Byte
    40-43 struct options
      42-42 macro LEVEL_MAX
    46-46 macro OPTIONS_VERSION
    """,
)

case(
    "branches.c",
    r"""
    #if defined(A) || B /* why */
    int pick(void) { return 1; }
    #elif C > 1

    int pick(void) { return 2; }
    #else
    #  ifndef D
    #    define D 1
    #  endif

    int pick(void) { return 3; }
    #endif

    int split(int a) {
    #ifdef FAST
        if (a) {
    #else
        if (!a) {
    #endif
            a++;
        }

    done:
        return a;
    }

    #ifdef WIDE
    int heads(long a) {
    #else
    int heads(int a) {
    #endif
        return a;
    }

    /* int hidden(void) {
    }

    int also_hidden; */

    int last;
    """,
    """
    2-2 function pick if defined(A) || B
    5-5 function pick#1 if !(defined(A) || B) && C > 1
    8-8 macro D if !(defined(A) || B) && !(C > 1) && !defined(D)
    11-11 function pick#2 if !(defined(A) || B) && !(C > 1)
    14-25 function split
    28-33 function heads
    40-40 variable last
    """,
)

case(
    "shapes.cpp",
    """
    namespace geo::flat {

    // A shape.
    template <typename T, int N = 2>
    class API Shape final : public Base<T> {
        Q_OBJECT
    public:
        explicit Shape(int sides = {}) : sides_{sides}, name_("x") {}
        virtual ~Shape();
        // Its area.
        virtual double area() const = 0;
        bool operator==(const Shape &other) const { return true; }
        operator bool() const { return true; }
        enum class Fill : int { None };
    private:
        std::function<void(int)> on_change_;
    };

    using Shapes = std::vector<Shape<int>>;

    template <typename T>
    std::map<int, T> &Shape<T>::cache(int key) noexcept {
        auto text = R"(})";
    }
    Shape::~Shape() {}

    namespace {
    constexpr int kSides = 3;
    }
    }  // namespace geo::flat
    """,
    """
    1-30 module geo.flat
      3-17 class geo.flat.Shape
        8-8 method geo.flat.Shape.Shape
        9-9 prototype geo.flat.Shape.~Shape
        10-11 prototype geo.flat.Shape.area
        12-12 method geo.flat.Shape.operator==
        13-13 method geo.flat.Shape.operator bool
        14-14 enum geo.flat.Shape.Fill
      19-19 type geo.flat.Shapes
      21-24 method geo.flat.Shape.cache
      25-25 method geo.flat.Shape.~Shape
      28-28 constant geo.flat.kSides
    """,
)

case(
    "app.py",
    '''
    #!/usr/bin/env python
    LIMIT = 3
    text = """

    def hidden():
        pass
    """

    # Serves.
    @register(
        "x")
    class Server(Base):
        """Doc."""

        # The port.
        port: int = 80

        @property
        def größe(self):
            def inner():
                pass
        # Belongs to the next.
        async def stop(self): ...

        class Config:
            pass

    if WINDOWS:
        separator = ";"
        def home(): ...
    else:
        def home(): ...
    type Pair[T] = tuple[T, T]
    ''',
    """
    2-2 constant LIMIT
    3-7 variable text
    9-26 class Server
      15-16 variable Server.port
      18-21 method Server.größe
      22-23 method Server.stop
      25-26 class Server.Config
    30-30 function home
    32-32 function home#1
    33-33 type Pair
    """,
)

case(
    "app.js",
    """
    const fs = require("fs");
    /** Loads. */
    export async function load() {}
    export const save = (a) => {
      function inner() {}
    };
    export default class Store {
      static open() {}
      close = () => {};
    }
    Store.prototype.flush = function () {};
    (function () {
      var MAX = 1;
      // Wrapped.
      function wrapped() {}
    })();
    describe("the store", () => {
      const store = 1;
      it("opens", () => {
        expect(1);
      });
    });
    module.exports = {
      name: "x",
      start() {},
    };
    (function (root, factory) {
      root.x = factory();
    })(this, function () {
      function made() {}
    });
    """,
    """
    2-3 function load
    4-6 function save
    7-10 class Store
      8-8 method Store.open
      9-9 method Store.close
    11-11 function Store.flush
    13-13 constant MAX
    14-15 function wrapped
    17-22 test the store
      19-21 test opens
    23-26 variable module.exports
      25-25 method module.exports.start
    30-30 function made
    """,
)

case(
    "app.ts",
    """
    export interface Reader<T> {
      size: number
      read(): T
    }
    export type Id = string
    enum Mode { A }

    // A service.
    @Injectable()
    export abstract class Service {
      @Get()
      list(): void {}
      abstract close(): void
      private handle = async () => {}
    }
    export namespace Tools {
      export function trim(a: string): string
      export function trim(a: any) {}
    }
    declare module "other" {
      const version: string
    }
    """,
    """
    1-4 interface Reader
      3-3 prototype Reader.read
    5-5 type Id
    6-6 enum Mode
    8-15 class Service
      11-12 method Service.list
      13-13 prototype Service.close
      14-14 method Service.handle
    16-19 module Tools
      17-17 prototype Tools.trim
      18-18 function Tools.trim
    20-22 module other
      21-21 variable other.version
    """,
)

case(
    "view.tsx",
    """
    // A button.
    export const Button = ({ label }: Props) => (
      <button>{label}</button>
    )
    export default function Page() { return <Button /> }
    """,
    """
    1-4 function Button
    5-5 function Page
    """,
)

case(
    "server.go",
    """
    package server

    // Server serves.
    type Server[T any] struct {
        port int
    }

    type Starter interface {
        Start() error
    }

    const (
        // Low is low.
        Low = iota
        High
    )

    var usage = `

    func hidden() {}
    `

    // Start starts.
    func (s *Server[T]) Start() error {
        return nil
    }

    func init() {}

    func init() {}
    type ID = string
    """,
    """
    3-6 struct Server
    8-10 interface Starter
      9-9 prototype Starter.Start
    13-14 constant Low
    15-15 constant High
    18-21 variable usage
    23-26 method Server.Start
    28-28 function init
    30-30 function init#1
    31-31 type ID
    """,
)

case(
    "lib.rs",
    """
    /// A stack.
    #[derive(Debug)]
    pub struct Stack<T>(Vec<T>);

    impl<T> Stack<T> {
        /// Pushes.
        #[inline]
        pub fn push(&mut self) {}
    }
    impl<T> fmt::Display for Stack<T> {
        fn fmt(&self) {}
    }
    pub trait Size {
        fn size(&self) -> usize;
    }
    const MAX: usize = 1;
    macro_rules! stack { () => {}; }
    #[cfg(test)]
    mod tests {
        enum Side { Left }
        fn works() {}
    }
    """,
    """
    1-3 struct Stack
    5-9 impl Stack
      6-8 method Stack.push
    10-12 impl Stack#1
      11-11 method Stack.fmt
    13-15 interface Size
      14-14 prototype Size.size
    16-16 constant MAX
    17-17 macro stack
    18-22 module tests
      20-20 enum tests.Side
      21-21 function tests.works
    """,
)

case(
    "Shop.java",
    """
    package shop;

    /** A shop. */
    @Entity
    public class Shop {
        static final int MAX = 1;
        Shop() {}
        /** Sells. */
        @Override
        public void sell() {}
        void sell(int count) {}
        interface Till {
            void open();
        }
        enum Day {
            MONDAY;
            boolean open() { return true; }
        }
        record Item(int price) {}
    }
    """,
    """
    3-20 class Shop
      6-6 constant Shop.MAX
      7-7 method Shop.Shop
      8-10 method Shop.sell
      11-11 method Shop.sell#1
      12-14 interface Shop.Till
        13-13 prototype Shop.Till.open
      15-18 enum Shop.Day
        17-17 method Shop.Day.open
      19-19 class Shop.Item
    """,
)

case(
    "Shop.kt",
    """
    package shop

    /** A shop. */
    @Entity
    class Shop(val name: String) : Base() {
        val open: Boolean
            get() = true
        // Sells.
        fun sell() {}
        companion object {
            const val MAX = 1
        }
    }
    interface Till {
        fun open()
    }
    data class Item(val price: Int)
    enum class Day { MONDAY }
    object Registry {
        fun find() = 1
    }
    fun String.shout(): String = this
    typealias Name = String
    """,
    """
    3-13 class Shop
      6-7 variable Shop.open
      8-9 method Shop.sell
      11-11 constant Shop.MAX
    14-16 interface Till
      15-15 method Till.open
    17-17 class Item
    18-18 enum Day
    19-21 class Registry
      20-20 method Registry.find
    22-22 function shout
    23-23 type Name
    """,
)

case(
    "Shop.cs",
    """
    namespace Town.Shops
    {
        /// <summary>A shop.</summary>
        [Serializable]
        public class Shop : IShop
        {
            const int Max = 1;
            #region State
            public int Stock { get; set; }
            #endregion
    #if DEBUG
            void Log() {}
    #else
            void Log() => Skip();
    #endif
            public Shop() {}
        }
        interface IShop
        {
            void Sell();
        }
        record Item(int Price);
    }
    """,
    """
    1-23 module Town.Shops
      3-17 class Town.Shops.Shop
        7-7 constant Town.Shops.Shop.Max
        9-9 property Town.Shops.Shop.Stock
        12-12 method Town.Shops.Shop.Log if DEBUG
        14-14 method Town.Shops.Shop.Log#1 if !DEBUG
        16-16 method Town.Shops.Shop.Shop
      18-21 interface Town.Shops.IShop
        20-20 prototype Town.Shops.IShop.Sell
      22-22 class Town.Shops.Item
    """,
)

case(
    "shop.rb",
    """
    module Town
      # A shop.
      class Shop::Front < Base
        # The most.
        MAX = 1
        def self.open; end
        # Sells.
        def sell!(item)
          item
        end
        private def count; end
        class << self
          def find; end
        end
      end
    end
    RSpec.describe Shop do
      it "sells" do
      end
    end
    def helper; end
    """,
    """
    1-16 module Town
      2-15 class Town.Shop.Front
        4-5 constant Town.Shop.Front.MAX
        6-6 method Town.Shop.Front.open
        7-10 method Town.Shop.Front.sell!
        11-11 method Town.Shop.Front.count
        13-13 method Town.Shop.Front.find
    17-20 test Shop
      18-19 test sells
    21-21 function helper
    """,
)

case(
    "shop.php",
    r"""
    <?php
    namespace Town\Shops;

    /** A shop. */
    #[Entity]
    final class Shop {
        const MAX = 1;
        private int $stock = 0;
        // Sells.
        public function sell(): void {}
    }
    interface Till {
        function open();
    }
    if (!function_exists('helper')) {
        function helper() {}
    }
    """,
    """
    2-16 module Town.Shops
      4-11 class Town.Shops.Shop
        7-7 constant Town.Shops.Shop.MAX
        8-8 variable Town.Shops.Shop.stock
        9-10 method Town.Shops.Shop.sell
      12-14 interface Town.Shops.Till
        13-13 prototype Town.Shops.Till.open
      16-16 function Town.Shops.helper
    """,
)

case(
    "Shop.swift",
    """
    /// A shop.
    @MainActor
    final class Shop: Base {
        let name: String
        init() {}
        /// Sells.
        func sell(item: Item) -> Bool { true }
        var open: Bool { true }
    }
    struct Item {}
    protocol Till {
        func open()
    }
    extension Shop {
        static func == (a: Shop, b: Shop) -> Bool { true }
    }
    enum Day { case monday }
    typealias Name = String
    """,
    """
    1-9 class Shop
      4-4 variable Shop.name
      5-5 method Shop.init
      6-7 method Shop.sell
      8-8 property Shop.open
    10-10 struct Item
    11-13 interface Till
      12-12 prototype Till.open
    14-16 impl Shop
      15-15 method Shop.==
    17-17 enum Day
    18-18 type Name
    """,
)

case(
    "bin/deploy",
    """
    #!/usr/bin/env bash
    export TARGET=prod
    # Builds.
    build() {
      local step=1
    }
    if [ -n "$CI" ]; then
      quiet=1
      function log { :; }
    fi
    build
    """,
    """
    2-2 constant TARGET
    3-6 function build
    9-9 function log
    """,
)

case(
    "CMakeLists.txt",
    """
    # Whether to test.
    option(WITH_TESTS "Build tests" ON)
    set(plain 1)
    if(WIN32 OR
       CYGWIN)
        set(MODE "fast" CACHE STRING "The mode")

    else()
        add_library(core a.c)
    endif()

    function(add_check name)
        if(name)
        endif()

    message("x")
    endfunction()
    MACRO(twice)
    ENDMACRO()
    """,
    """
    1-2 key WITH_TESTS
    6-6 key MODE if WIN32 OR CYGWIN
    9-9 rule core if !(WIN32 OR CYGWIN)
    12-17 function add_check
    18-19 macro twice
    """,
)

case(
    "Makefile",
    """
    # The flags.
    CFLAGS ?= -O2 \\
      a:b
    ifeq ($(OS),Windows)
    EXE := .exe
    endif

    # Builds.
    .PHONY: all
    all docs: main.o
    \tcc -o app

    \tstrip app
    $(OBJECTS:.c=.o): x.h
    define greet
    x: y
    endef
    $(info a: b)
    """,
    """
    1-3 variable CFLAGS
    5-5 variable EXE if eq($(OS),Windows)
    8-13 rule all
    14-14 rule $(OBJECTS:.c=.o)
    15-17 macro greet
    """,
)

case(
    "src/Makefile.am",
    """
    app_SOURCES = main.c
    if COND_THREADS
    app_SOURCES += threads.c
    else !COND_THREADS
    app_SOURCES += single.c
    endif
    install-exec-hook:
    if COND_LINKS
    \tln -s a b
    endif
    """,
    """
    1-1 variable app_SOURCES
    3-3 variable app_SOURCES#1 if COND_THREADS
    5-5 variable app_SOURCES#2 if !COND_THREADS
    7-9 rule install-exec-hook
    """,
)

case(
    "configure.ac",
    """
    AC_INIT([app], [1])
    dnl Checks threads.
    AC_DEFUN([APP_THREADS], [
      case $host in linux*) ;; esac
    AC_DEFUN([NESTED], [])
    ])

    AC_ARG_ENABLE([debug],
      AS_HELP_STRING([--enable-debug], [Debug :)]))
    AC_OUTPUT
    """,
    """
    2-6 macro APP_THREADS
    8-9 key debug
    """,
)

case(
    "crc.S",
    """
    .text
    /* Sums.
    note: fast */
    .globl crc
    crc:
        xor %eax, %eax
    .Lloop:
        ret

    # The table.
    table:
        .long 0
    """,
    """
    2-8 label crc
    10-12 label table
    """,
)

case(
    "schema.sql",
    """
    -- People.
    CREATE TABLE IF NOT EXISTS "app"."users" (
        note text DEFAULT ';'
    );
    INSERT INTO users VALUES (1);
    create or replace function touch() returns trigger as $body$
    begin
        return new;
    end;
    $body$ language plpgsql;
    CREATE UNIQUE INDEX by_note ON users (note);
    CREATE TRIGGER audit AFTER INSERT ON users
    BEGIN
        SELECT 1;
    END;
    """,
    """
    1-4 table app.users
    6-10 function touch
    11-11 rule by_note
    12-15 function audit
    """,
)

case(
    "ci.yml",
    """
    name: CI
    # The jobs.
    jobs:
      # Tests.
      test:
        steps:
          - run: make

      "lint": {}
    # A list.
    list:
      - a: 1
    ---
    name: second
    """,
    """
    1-1 key name
    2-9 key jobs
      4-7 key jobs.test
      9-9 key jobs.lint
    10-12 key list
    14-14 key name#1
    """,
)

case(
    "templates/service.yaml",
    """
    {{- if .Values.enabled }}
    metadata:
      name: {{ include "name" . }}-web
      {{- with .Values.labels }}
      labels: {{ . }}
      {{- end }}
    spec: {}
    {{- end }}
    """,
    """
    2-5 key metadata
      3-3 key metadata.name
      5-5 key metadata.labels
    7-7 key spec
    """,
)

case(
    "project.toml",
    """
    title = "x"

    [tool.lint]
    # The rules.
    select = [
      "A",
    ]

    # A binary.
    [[bin]]
    name = "a"
    """,
    """
    1-1 key title
    3-7 key tool.lint
      4-7 key tool.lint.select
    9-11 key bin
      11-11 key bin.name
    """,
)

case(
    "package.json",
    """
    {
      "name": "app",
      // The scripts.
      "scripts": {
        "test": {
          "deep": 1
        }
      },
      "files": [
        {"a": 1}
      ]
    }
    """,
    """
    2-2 key name
    3-8 key scripts
      5-7 key scripts.test
    9-11 key files
    """,
)

case(
    "main.tf",
    """
    # The bucket.
    resource "bucket" "logs" {
      name = "logs"
    }
    variable "region" {}
    locals {
      a = 1
    }
    size = 3
    """,
    """
    1-4 block resource.bucket.logs
    5-5 block variable.region
    6-8 block locals
    9-9 key size
    """,
)

case(
    "Dockerfile.dev",
    """
    ARG VERSION=1
    # Builds.
    FROM golang:1 AS build
    ENV CGO=0 \\
        OS=linux
    RUN make

    # Runs.
    FROM --platform=linux/amd64 alpine:3
    CMD ["app"]
    """,
    """
    1-1 variable VERSION
    2-6 section build
      4-5 variable CGO
    8-10 section alpine
    """,
)

case(
    "README.md",
    """
    ---
    title: x
    ---
    # Guide

    ## Install C# ##
    ```sh
    # not a heading
    ```

    ### Linux
    text

    Usage
    -----
    more
    # Índice
    """,
    """
    4-16 section Guide
      6-12 section Install C#
        11-12 section Linux
      14-16 section Usage
    17-17 section Índice
    """,
)

case(
    "guide.rst",
    """
    =====
    Guide
    =====

    .. _install:

    Install
    -------
    text::

        Not a title
        -----------

    Linux
    ~~~~~

    Usage
    -----

    =====  =====
    a      b
    =====  =====
    """,
    """
    1-22 section Guide
      5-15 section Install
        14-15 section Linux
      17-22 section Usage
    """,
)

case(
    "study.ipynb",
    r"""
    {
     "cells": [
      {
       "cell_type": "markdown",
       "source": [
        "\n",
        "# Load the data\n",
        "text"
       ]
      },
      {
       "cell_type": "code",
       "outputs": [{"data": {"image/png": "AAAA"}}],
       "source": "import os"
      },
      {
       "source": []
      }
     ]
    }
    """,
    """
    5-9 cell Load the data
    14-14 cell import os
    """,
)
