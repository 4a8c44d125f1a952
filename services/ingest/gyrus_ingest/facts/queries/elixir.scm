; A bare name is a variable, so only those that are called or captured are uses.
(call target: (identifier) @name)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @name operator: "/"))
(unary_operator operator: "@" operand: (call target: (identifier) @label))
(unary_operator
  operator: "@"
  operand: (call (arguments [(binary_operator left: (call target: (identifier) @label) operator: "::") (binary_operator left: (binary_operator left: (call target: (identifier) @label)))])))

(call target: (identifier) @_f (arguments) @paths (#eq? @_f "alias"))
(call target: (identifier) @_f (arguments . (alias) @opened) (#eq? @_f "import"))

(call target: (identifier) @_f (arguments . (alias) @target) (#any-of? @_f "defmodule" "defprotocol")) @module
(call target: (identifier) @_f (#eq? @_f "defimpl")) @block
(call
  target: (identifier) @_f
  (arguments . [(identifier) @target (call target: (identifier) @target) (binary_operator left: [(identifier) @target (call target: (identifier) @target)] operator: "when")])
  (#any-of? @_f "def" "defp" "defdelegate" "defguard" "defguardp" "defmacro" "defmacrop")) @function

(alias) @quoted
(dot left: (alias) @object right: (identifier) @field) @member
(call target: (_) @callee (arguments) @arguments) @call
(binary_operator operator: "|>" right: (identifier) @name)
(binary_operator operator: "|>" right: (identifier) @callee) @call
