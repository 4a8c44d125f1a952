[(name) (variable_name)] @name
[(variable_name (name) @label) (argument name: (_) @label) (namespace_name (name) @label) (qualified_name (name) @label)]

(namespace_use_declaration) @paths
[
  (require_expression [(string) @source (binary_expression right: (string) @source)])
  (require_once_expression [(string) @source (binary_expression right: (string) @source)])
  (include_expression [(string) @source (binary_expression right: (string) @source)])
  (include_once_expression [(string) @source (binary_expression right: (string) @source)])
] @load

(namespace_definition name: (_) @target body: (_)) @module
(namespace_definition name: (_) @target !body) @package
[(interface_declaration name: (_) @target) (interface_declaration (base_clause (_) @base))] @interface
[(class_declaration name: (_) @target) (trait_declaration name: (_) @target) (enum_declaration name: (_) @target) (anonymous_class)] @class
(_ [(base_clause (_) @base) (class_interface_clause (_) @base)]) @class
(_ body: (declaration_list (use_declaration [(name) (qualified_name)] @base))) @class
[
  (function_definition name: (_) @target return_type: (_)? @type) (method_declaration name: (_) @target return_type: (_)? @type)
  (anonymous_function) (arrow_function body: (_) @value)
] @function

[(simple_parameter type: (_)? @type name: (_) @target) (property_promotion_parameter type: (_)? @type name: (_) @target)] @parameter
(property_promotion_parameter type: (_)? @type name: (_) @target) @attribute
(variadic_parameter type: (_)? @type name: (_) @target) @rest
(property_declaration type: (_)? @type (property_element name: (_) @target)) @variable
[(const_element . (name) @target) (enum_case name: (_) @target) (catch_clause type: (_) @type name: (_) @target)] @variable
(assignment_expression left: (_) @target right: (_) @value) @variable
(foreach_statement . (_) @indexed . [(variable_name) @target (pair (variable_name) @target .)]) @variable
(return_statement (_) @value) @return

((variable_name) @this (#eq? @this "$this"))
((relative_scope) @super (#eq? @super "parent"))
(relative_scope) @this_class
((name) @this_class (#any-of? @this_class "self" "static"))
(qualified_name) @quoted
[(member_access_expression object: (_) @object name: (name) @field) (nullsafe_member_access_expression object: (_) @object name: (name) @field)] @member
[(class_constant_access_expression . (_) @object (name) @field .) (scoped_property_access_expression scope: (_) @object name: (variable_name (name) @field))] @member
[
  (member_call_expression object: (_) @object name: (name) @member)
  (nullsafe_member_call_expression object: (_) @object name: (name) @member)
  (scoped_call_expression scope: (_) @object name: (name) @member)
]
[
  (member_call_expression name: (_) @callee arguments: (_) @arguments)
  (nullsafe_member_call_expression name: (_) @callee arguments: (_) @arguments)
  (scoped_call_expression name: (_) @callee arguments: (_) @arguments)
  (function_call_expression function: (_) @callee arguments: (_) @arguments)
] @call
(object_creation_expression . (_) @callee (arguments)? @arguments) @new
(subscript_expression . (_) @object) @index
(argument name: (_)? @key (_) @value .) @entry
[(named_type) (optional_type) (union_type) (type_list) (parenthesized_expression)] @either
