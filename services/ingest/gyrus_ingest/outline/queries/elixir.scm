(unary_operator operand: (call target: (identifier) @_f) (#any-of? @_f "doc" "typedoc" "spec" "impl" "deprecated" "tag")) @attached
(unary_operator
  operand: (call target: (identifier) @_f (arguments (binary_operator left: [(identifier) @name (call target: (identifier) @name)])))
  (#any-of? @_f "type" "typep" "opaque")) @type
(unary_operator
  operand: (call target: (identifier) @_f (arguments (binary_operator left: (call target: (identifier) @name))))
  (#eq? @_f "callback")) @prototype

(call target: (identifier) @_f (arguments . (alias) @name) (do_block) @body (#eq? @_f "defmodule")) @module
(call target: (identifier) @_f (arguments . (alias) @name) (do_block) @body (#eq? @_f "defprotocol")) @interface
(call target: (identifier) @_f (arguments . (alias) @name) (do_block) @body (#eq? @_f "defimpl")) @impl
(call
  target: (identifier) @_f
  (arguments . [(identifier) @name (call target: (identifier) @name) (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (#any-of? @_f "def" "defp" "defdelegate" "defguard" "defguardp" "defmacro" "defmacrop")) @function

(call target: (identifier) @_f (arguments . (string) @name) (do_block) @body (#eq? @_f "describe")) @test
(call target: (identifier) @_f (arguments . (string) @name) (#any-of? @_f "test" "property")) @test
(call (do_block) @branch)
