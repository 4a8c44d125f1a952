; What JavaScript and TypeScript share.
[(identifier) (shorthand_property_identifier)] @name

(import_statement (import_clause (identifier) @target @default) source: (_) @source) @import
(import_statement (import_clause (namespace_import (_) @target)) source: (_) @source) @import
(import_statement (import_clause (named_imports (import_specifier name: (_) @key alias: (_)? @target))) source: (_) @source) @import
(import_statement . (string) @source) @load
(export_statement (export_clause (export_specifier name: (_) @key alias: (_)? @target)) source: (_) @source) @reexport
(export_statement (namespace_export (_) @target) source: (_) @source) @reexport
(export_statement "*" source: (_) @source) @wildcard
(export_statement (export_clause (export_specifier name: (_) @value alias: (_) @target) @export) !source)
(export_statement "default" @target [value: (_) @value declaration: (_ name: (_)) @value]) @export
(assignment_expression left: (member_expression) @_left right: (_) @value (#eq? @_left "module.exports")) @export
(assignment_expression
  left: (member_expression object: (_) @_owner property: (_) @target)
  right: (_) @value
  (#any-of? @_owner "exports" "module.exports")) @export
(call_expression function: (identifier) @_f arguments: (arguments . (string) @source) (#eq? @_f "require")) @require
(call_expression function: (import) arguments: (arguments . (string) @source)) @require

[(class_declaration name: (_) @target) (class)] @class
(object) @literal
[(function_declaration name: (_) @target) (generator_function_declaration name: (_) @target) (method_definition name: (_) @target)] @function
[(function_expression) (generator_function) (arrow_function body: (_) @value)] @function
(assignment_expression
  left: (member_expression object: [(identifier) (member_expression)] @owner property: (_) @target)
  right: (function_expression) @function)
(assignment_expression left: (member_expression object: (member_expression)) @label right: (function_expression))
(method_definition ["get" "set"] name: (_)) @is_property
[(statement_block) (for_statement) (for_in_statement) (catch_clause)] @block
(if_statement
  condition: (parenthesized_expression (binary_expression left: (identifier) @target operator: "instanceof" right: (_) @type))
  consequence: (expression_statement) @narrowing)

(arrow_function parameter: (_) @target @parameter)
(variable_declarator name: (_) @target value: (_)? @value) @variable
(for_in_statement left: (_) @target right: (_) @each) @variable
(catch_clause parameter: (_) @target) @variable
(pair key: (_) @target value: (_) @value) @variable
(shorthand_property_identifier) @target @value @variable
(assignment_expression left: (_) @target right: (_) @value) @assignment
(augmented_assignment_expression left: (_) @target operator: ["||=" "??="] right: (_) @value) @assignment
[(object_pattern (_) @whole) (rest_pattern (_) @whole) (assignment_pattern left: (_) @whole) (object_assignment_pattern left: (_) @whole)] @pattern
[(pair_pattern key: (_) @key value: (_) @part) (shorthand_property_identifier_pattern) @key (array_pattern (_) @item)] @pattern
(return_statement (_) @value) @return
(yield_expression (_) @value) @yield

(this) @this
(super) @super
(member_expression object: (_) @value property: (_) @_name (#eq? @_name "prototype")) @either
(member_expression object: (_) @object property: (_) @field) @member
(subscript_expression object: (_) @object) @index
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(new_expression constructor: (_) @callee arguments: (_)? @arguments) @new
(decorator [(identifier) (member_expression)] @callee) @call
[(parenthesized_expression) (assignment_expression right: (_) @value) (augmented_assignment_expression right: (_) @value)] @either
(ternary_expression consequence: (_) @value alternative: (_) @value) @either
(binary_expression operator: ["||" "??"]) @either
(await_expression) @unwrap
(array) @list
(object (spread_element (_) @base)) @literal
