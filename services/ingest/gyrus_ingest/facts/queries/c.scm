(identifier) @name
(type_identifier) @type_name

(preproc_include path: [(string_literal) (system_lib_string)] @source) @wildcard
[(preproc_def name: (_) @target) (preproc_function_def name: (_) @target)] @macro
(preproc_params (identifier) @target @parameter)
[(preproc_def value: (_) @text) (preproc_function_def value: (_) @text)]

[(struct_specifier name: (_)? @target body: (_)) (union_specifier name: (_)? @target body: (_))] @class
(enum_specifier name: (_) @target body: (_)) @variable
(enumerator name: (_) @target) @variable
(type_definition type: (_) @type declarator: (_) @target) @typedef
(function_definition type: (_)? @type declarator: (_) @target) @function
(declaration
  type: (_)? @type
  declarator: [
    (function_declarator declarator: (identifier))
    (pointer_declarator declarator: (function_declarator declarator: (identifier)))
    (pointer_declarator declarator: (pointer_declarator declarator: (function_declarator declarator: (identifier))))
  ] @target) @function
[(function_definition (storage_class_specifier "static")) (declaration (storage_class_specifier "static"))] @is_private
[(compound_statement) (for_statement)] @block
; The parameters of a pointer to a function are its own.
(function_declarator declarator: (parenthesized_declarator) parameters: (_) @block)

(parameter_declaration type: (_) @type declarator: (_)? @target) @parameter
(declaration type: (_) @type declarator: (_) @target) @variable
(declaration declarator: (init_declarator value: (_) @value) @target) @variable
(field_declaration type: (_) @type declarator: (_) @target) @variable
(assignment_expression left: (_) @target right: (_) @value) @assignment
[
  (init_declarator declarator: (_) @whole)
  (pointer_declarator declarator: (_) @whole)
  (array_declarator declarator: (_) @whole)
  (function_declarator declarator: (_) @whole)
  (parenthesized_declarator (_) @whole)
] @pattern

(field_expression argument: (_) @object field: (_) @field) @member
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(subscript_expression argument: (_) @object) @index
(cast_expression type: (_) @type) @cast
(compound_literal_expression type: (_) @type) @cast
(compound_literal_expression type: (_) @type value: (_) @initializer)
(init_declarator declarator: (array_declarator) value: (initializer_list) @list)
(initializer_list) @initializer
(initializer_pair designator: (field_designator (_) @key) value: (_) @value) @entry
(initializer_pair value: (_) @value) @entry
[(struct_specifier name: (_) @value) (union_specifier name: (_) @value) (enum_specifier name: (_) @value)] @either
[(type_descriptor type: (_) @value) (parenthesized_expression) (pointer_expression) (assignment_expression left: (_) @value)] @either
(conditional_expression consequence: (_) @value alternative: (_) @value) @either
