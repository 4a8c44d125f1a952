; Read before c.scm.
(namespace_identifier) @type_name

(using_declaration "namespace" (_) @opened)
(using_declaration "using" . (qualified_identifier) @paths)

(namespace_definition name: (_) @target) @module
(class_specifier name: (_) @target body: (_)) @class
[
  (class_specifier (base_class_clause [(type_identifier) (template_type) (qualified_identifier)] @base))
  (struct_specifier (base_class_clause [(type_identifier) (template_type) (qualified_identifier)] @base))
] @class
(namespace_alias_definition name: (_) @target (_) @value .) @alias
(alias_declaration name: (_) @target type: (_) @value) @alias
(field_declaration
  type: (_)? @type
  declarator: [
    (function_declarator declarator: [(field_identifier) (operator_name)])
    (pointer_declarator declarator: (function_declarator declarator: (field_identifier)))
    (reference_declarator (function_declarator declarator: [(field_identifier) (operator_name)]))
  ] @target) @function
(declaration type: (_) @type declarator: (reference_declarator (function_declarator declarator: (identifier))) @target) @function
(lambda_expression) @function
[(for_range_loop) (catch_clause)] @block

(template_declaration parameters: (_ (type_parameter_declaration (type_identifier) @label)))
(optional_parameter_declaration type: (_) @type declarator: (_)? @target) @parameter
(variadic_parameter_declaration declarator: (_) @target) @rest
(parameter_list "..." @rest)
(for_range_loop type: (_) @type declarator: (_) @target right: (_) @each) @variable
[(reference_declarator (_) @whole) (variadic_declarator (_) @whole) (structured_binding_declarator (_) @item)] @pattern
[(template_type name: (_) @whole) (template_function name: (_) @whole)] @pattern
(return_statement (_) @value) @return

(this) @this
(qualified_identifier scope: (_) @object name: (_) @field) @member
(nested_namespace_specifier . (_) @object (_) @field .) @member
(qualified_identifier !scope name: (_) @value) @either
(field_expression argument: (_) @object field: [(template_method name: (_) @field) (dependent_name (template_method name: (_) @field))]) @member
[(template_type name: (_) @object arguments: (_) @arguments) (template_function name: (_) @object arguments: (_) @arguments)] @generic
(new_expression type: (_) @callee arguments: (_)? @arguments) @new
(declaration type: (_) @callee declarator: (init_declarator value: (argument_list) @arguments) @new)
(field_initializer (field_identifier) @callee (argument_list) @arguments) @call
(field_initializer (field_identifier) @type_name)
[(class_specifier name: (_) @value) (dependent_type)] @either
