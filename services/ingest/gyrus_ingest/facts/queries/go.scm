[(identifier) (package_identifier)] @name
(type_identifier) @type_name
(package_clause (_) @label)

(import_spec name: (package_identifier) @target path: (_) @source) @import
(import_spec !name path: (_) @source) @import
(import_spec name: (dot) path: (_) @source) @wildcard
(import_spec name: (blank_identifier) path: (_) @source) @load

; A named type has the members of the type that it is made of, and a struct has those of its embedded fields.
(type_spec name: (_) @target type: (interface_type)) @interface
(type_spec name: (_) @target) @class
(type_spec type: (interface_type (type_elem (_) @base))) @interface
(type_spec type: (struct_type (field_declaration_list (field_declaration !name type: (_) @base)))) @class
(type_spec
  type: [(type_identifier) (qualified_type) (generic_type) (pointer_type) (slice_type) (array_type) (map_type) (channel_type) (function_type)] @base) @class
(type_alias name: (_) @target type: (_) @value) @alias
[
  (field_declaration type: (struct_type) @class)
  (var_spec type: (struct_type) @class)
  (slice_type element: (struct_type) @class)
  (map_type value: (struct_type) @class)
  (composite_literal type: (struct_type) @class)
  (pointer_type (struct_type) @class)
]
[(type_assertion_expression type: (interface_type) @interface) (parameter_declaration type: (interface_type) @interface)]
(function_declaration name: (_) @target parameters: (_) @parameters result: (_)? @type) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @target
  parameters: (_) @parameters
  result: (_)? @type) @function
(method_elem name: (_) @target parameters: (_) @parameters result: (_)? @type) @function
[(func_literal parameters: (_) @parameters result: (_)? @type) (function_type parameters: (_) @parameters result: (_)? @type)] @function
(type_switch_statement alias: (expression_list (identifier) @target) (type_case . type: (_) @type . (statement_list) @narrowing))
[(block) (if_statement) (for_statement) (expression_switch_statement) (type_switch_statement) (expression_case) (communication_case) (default_case)] @block

(type_parameter_declaration name: (_) @target type: (_) @type) @type_parameter
(parameter_declaration name: (_) @target type: (_) @type) @parameter
(parameter_declaration !name type: (_) @type) @parameter
(variadic_parameter_declaration name: (_)? @target type: (_) @type) @rest
(field_declaration name: (_) @target type: (_) @type) @variable
(field_declaration
  !name
  type: [(type_identifier) @target (qualified_type name: (_) @target) (generic_type type: (type_identifier) @target)] @type @value) @variable
(var_spec name: (identifier) @target type: (_)? @type value: (_)? @value) @variable
(const_spec name: (identifier) @target type: (_)? @type value: (_)? @value) @variable
(short_var_declaration left: (_) @target right: (_) @value) @variable
(receive_statement left: (_) @target right: (_) @value) @variable
(type_switch_statement alias: (_) @target value: (_) @value) @variable
(range_clause left: (expression_list . (_) @target) right: (_) @each) @variable
(range_clause left: (expression_list (_) . (_) @target) right: (_) @indexed) @variable
(assignment_statement left: (_) @target right: (_) @value) @assignment
[(short_var_declaration left: (expression_list (_) @item) @pattern) (receive_statement left: (expression_list (_) @item) @pattern)]
(type_switch_statement alias: (expression_list (_) @item) @pattern)

(selector_expression operand: (_) @object field: (_) @field) @member
(qualified_type package: (_) @object name: (_) @field) @member
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(type_conversion_expression type: (_) @callee operand: (_) @value) @call
(type_assertion_expression type: (_) @type) @cast
(composite_literal type: (_) @type) @cast
(composite_literal type: (_) @type body: (_) @initializer)
(literal_value) @initializer
(keyed_element key: (literal_element (identifier) @key) value: (_) @value) @entry
(keyed_element value: (_) @value) @entry
(keyed_element key: (literal_element (identifier) @label))
(index_expression operand: (_) @object) @index
(unary_expression operator: "<-" operand: (_) @object) @index
[(generic_type type: (_) @object type_arguments: (_) @arguments) (type_instantiation_expression type: (_) @object)] @generic
[(slice_type element: (_) @value) (array_type element: (_) @value) (implicit_length_array_type element: (_) @value) (channel_type value: (_) @value)] @list
(map_type key: (_) @key value: (_) @value) @map
[(expression_list) (parameter_list)] @tuple
[(parameter_declaration type: (_) @value) (slice_expression operand: (_) @value)] @either
[(pointer_type) (parenthesized_type) (parenthesized_expression) (unary_expression) (literal_element) (type_elem) (type_constraint)] @either
(binary_expression left: (_) @value operator: ["+" "-" "*" "/" "|" "&"]) @either
