[(simple_identifier) (interpolated_identifier)] @name
(type_identifier) @type_name
(value_argument . (simple_identifier) @label "=")

(package_header (identifier) @target) @package
(import_header) @paths

[(class_declaration "interface" (type_identifier) @target) (class_declaration "interface" (delegation_specifier) @base)] @interface
[
  (class_declaration (type_identifier) @target) (object_declaration (type_identifier) @target)
  (class_declaration (delegation_specifier) @base) (object_declaration (delegation_specifier) @base) (object_literal (delegation_specifier) @base)
] @class
(type_alias (type_identifier) @target (user_type) @value) @alias
[
  (function_declaration (simple_identifier) @target)
  (function_declaration receiver: (_) @extended)
  (function_declaration (function_value_parameters) . [(user_type) (nullable_type)] @type)
  (function_declaration (function_body "=" (_) @value))
  (secondary_constructor "constructor" @target)
  (lambda_literal)
] @function
[(control_structure_body) (for_statement) (catch_block)] @block

(type_parameter (type_identifier) @target (user_type)? @type) @type_parameter
(parameter (simple_identifier) @target (_) @type) @parameter
(lambda_parameters (variable_declaration (simple_identifier) @target (_)? @type) @parameter)
(class_parameter (simple_identifier) @target . (_) @type) @variable
(property_declaration (variable_declaration (simple_identifier) @target (_)? @type)) @variable
(property_declaration (variable_declaration (simple_identifier) @target) "=" . (_) @value) @variable
(multi_variable_declaration (variable_declaration (simple_identifier) @target)) @variable
(for_statement (variable_declaration (simple_identifier) @target) . (_) @each) @variable
[(catch_block (simple_identifier) @target . (_) @type) (enum_entry (simple_identifier) @target)] @variable

(this_expression) @this
(super_expression) @super
(navigation_expression . (_) @object (navigation_suffix (simple_identifier) @field)) @member
(directly_assignable_expression . (_) @object (navigation_suffix (simple_identifier) @field)) @member
(callable_reference (type_identifier) @object (simple_identifier) @field) @member
(user_type (type_identifier) @object . (type_identifier) @field .) @member
(user_type . (type_identifier) @object . (type_arguments) @arguments) @generic
(infix_expression . (_) @object . (simple_identifier) @member . (_))
(infix_expression . (_) . (simple_identifier) @callee . (_) @value) @call
(call_expression . (_) @callee (call_suffix (value_arguments)? @arguments (annotated_lambda)? @value)) @call
(constructor_invocation (user_type) @callee (value_arguments) @arguments) @new
(indexing_expression . (_) @object) @index
(as_expression (_) @type .) @cast
(value_argument (_) @value .) @entry
[
  (user_type) (nullable_type) (type_projection) (receiver_type) (delegation_specifier) (parenthesized_expression) (postfix_expression)
  (elvis_expression) (annotated_lambda)
] @either
