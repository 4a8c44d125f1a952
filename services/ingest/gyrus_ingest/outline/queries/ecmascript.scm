; What JavaScript and TypeScript share.
(export_statement value: [(function_expression name: (_) @name) (generator_function name: (_) @name)]) @function
(export_statement "default" @name value: [(function_expression) (arrow_function)]) @function
(export_statement "default" @name value: (class body: (_) @body)) @class
(export_statement "default" @name value: (object) @body) @variable
(export_statement "default" @name value: (call_expression) @holder) @variable
(export_statement declaration: (_)) @wrapper
(decorator) @attached

(function_declaration name: (_) @name body: (statement_block (return_statement (object) @holder))) @function
[(function_declaration name: (_) @name) (generator_function_declaration name: (_) @name)] @function
(class_declaration name: (_) @name body: (_) @body) @class
(method_definition name: (_) @name) @method
(pair key: (_) @name value: [(function_expression) (arrow_function) (generator_function)]) @method
(pair key: (_) @name value: (call_expression arguments: (arguments [(function_expression) (arrow_function)] @_f) (#match? @_f "\\n"))) @method
(pair key: (_) @name value: [(object) (call_expression)] @holder) @variable @if_members

[(lexical_declaration) (variable_declaration)] @wrapper
(variable_declarator value: (call_expression function: (identifier) @_f) (#eq? @_f "require")) @skip
(variable_declarator
  name: (identifier) @name
  value: (arrow_function body: [(parenthesized_expression (object) @holder) (statement_block (return_statement (object) @holder))])) @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (generator_function)]) @function
(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class
(variable_declarator name: (identifier) @name value: (object) @body) @variable
(variable_declarator
  name: (identifier) @name
  value: [
    (call_expression function: (parenthesized_expression (_ body: (statement_block) @body)))
    (parenthesized_expression (call_expression function: (_ body: (statement_block) @body)))
  ]) @module
(variable_declarator name: (identifier) @name value: (_)? @holder) @variable
(variable_declarator name: [(object_pattern . (shorthand_property_identifier_pattern) @name) (array_pattern . (identifier) @name)]) @variable

(expression_statement) @inside
(assignment_expression left: (member_expression) @name right: [(function_expression) (arrow_function)]) @function
(assignment_expression left: (member_expression) @name right: (class body: (_) @body)) @class
(assignment_expression left: (member_expression) @name right: (object) @body) @variable

; Test suites and their cases.
(call_expression
  function: [(identifier) @_f (member_expression object: (identifier) @_f) (call_expression function: (member_expression object: (identifier) @_f))]
  arguments: (arguments . [(string) (template_string)] @name (_ body: (statement_block) @body))
  (#any-of? @_f "describe" "suite" "context")) @test
(call_expression
  function: (member_expression property: (_) @_f)
  arguments: (arguments . [(string) (template_string)] @name (_ body: (statement_block) @body))
  (#eq? @_f "describe")) @test
(call_expression
  function: [(identifier) @_f (member_expression object: (identifier) @_f) (call_expression function: (member_expression object: (identifier) @_f))]
  arguments: (arguments . [(string) (template_string)] @name)
  (#any-of? @_f "it" "test")) @test

; Wrappers around a whole file: (function () {...})(), (function (factory) {...})(function () {...}), define(...).
(call_expression
  function: (parenthesized_expression)
  arguments: (arguments (function_expression body: (_) @inside) .))
(call_expression
  function: [
    (parenthesized_expression (_ body: (statement_block) @inside))
    (function_expression body: (_) @inside)
    (member_expression object: (parenthesized_expression (_ body: (statement_block) @inside)))
  ])
(call_expression function: (identifier) @_f arguments: (arguments (_ body: (statement_block) @inside) .) (#any-of? @_f "define" "$" "jQuery"))
[(parenthesized_expression) (unary_expression)] @inside
[(if_statement) (else_clause) (try_statement) (statement_block)] @branch
