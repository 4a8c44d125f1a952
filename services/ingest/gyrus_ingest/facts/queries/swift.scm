(simple_identifier) @name
(type_identifier) @type_name
[(value_argument_label (_) @label) (parameter external_name: (_) @label) (import_declaration (identifier (_) @label))]

(class_declaration declaration_kind: "extension" name: (_) @owner) @extension
(class_declaration declaration_kind: "extension" (inheritance_specifier inherits_from: (_) @base)) @extension
[(class_declaration name: (_) @target) (class_declaration (inheritance_specifier inherits_from: (_) @base))] @class
[(protocol_declaration name: (_) @target) (protocol_declaration (inheritance_specifier inherits_from: (_) @base))] @interface
(typealias_declaration "typealias" . (_) @target (_) @value .) @alias
[
  (function_declaration "func" . (simple_identifier) @target) (protocol_function_declaration "func" . (simple_identifier) @target)
  (function_declaration "->" . (_) @type) (protocol_function_declaration "->" . (_) @type)
  (init_declaration "init" @target) (lambda_literal) (computed_property)
] @function
[(if_statement) (for_statement) (switch_entry)] @block

(type_parameter . (type_identifier) @target (user_type)? @type) @type_parameter
(parameter (simple_identifier) @target . ":" (_) @type .) @parameter
(lambda_parameter name: (simple_identifier) @target) @parameter
(property_declaration name: (pattern (simple_identifier) @target) (type_annotation)? @type value: (_)? @value) @variable
(protocol_property_declaration name: (pattern (simple_identifier) @target) (type_annotation)? @type) @variable
[(if_statement bound_identifier: (_) @target . "=" . (_) @value) (guard_statement bound_identifier: (_) @target . "=" . (_) @value)] @variable
(for_statement item: (pattern (simple_identifier) @target) collection: (_) @each) @variable
(enum_entry name: (_) @target) @variable

(self_expression) @this
(super_expression) @super
(navigation_expression target: (_) @object suffix: (navigation_suffix suffix: (_) @field)) @member
(prefix_expression "." target: (simple_identifier) @field) @member
(user_type (type_identifier) @object . (type_identifier) @field .) @member
(user_type . (type_identifier) @object . (type_arguments) @arguments) @generic
(call_expression . (_) @callee (call_suffix (value_arguments)? @arguments (lambda_literal)? @value)) @call
(constructor_expression constructed_type: (_) @callee) @new
(as_expression (_) @type .) @cast
(array_type) @list
(value_argument value: (_) @value) @entry
[
  (user_type) (optional_type) (type_annotation) (opaque_type) (existential_type) (try_expression expr: (_) @value)
  (await_expression expr: (_) @value) (postfix_expression target: (_) @value)
] @either
