(identifier) @name
[(argument name: (_) @label) (initializer_expression (assignment_expression left: (identifier) @label))]

(using_directive !name [(identifier) (qualified_name)] @opened)
(using_directive "global" !name [(identifier) (qualified_name)] @value) @export
(using_directive name: (_) @target [(identifier) (qualified_name) (generic_name)] @value) @alias

[(namespace_declaration name: (_) @target) (file_scoped_namespace_declaration name: (_) @target)] @module
[
  (class_declaration name: (_) @target) (struct_declaration name: (_) @target) (record_declaration name: (_) @target) (enum_declaration name: (_) @target)
  (class_declaration (base_list (_) @base)) (struct_declaration (base_list (_) @base)) (record_declaration (base_list (_) @base))
] @class
[(interface_declaration name: (_) @target) (interface_declaration (base_list (_) @base))] @interface
[
  (method_declaration returns: (_) @type name: (_) @target) (local_function_statement type: (_) @type name: (_) @target)
  (delegate_declaration type: (_) @type name: (_) @target) (constructor_declaration name: (_) @target) (lambda_expression body: (_) @value)
] @function
(method_declaration parameters: (parameter_list . (parameter (modifier) @_this type: (_) @extended)) (#eq? @_this "this")) @function
[(block) (for_statement) (foreach_statement) (catch_clause) (using_statement)] @block

(type_parameter name: (_) @target) @type_parameter
(type_parameter_constraints_clause (identifier) @target (type_parameter_constraint type: (_) @type)) @type_parameter
[(parameter type: (_)? @type name: (_) @target) (implicit_parameter) @target] @parameter
(variable_declaration type: (_) @type (variable_declarator name: (_) @target)) @variable
(variable_declarator name: (_) @target (_) @value .) @variable
(foreach_statement type: (_) @type left: (_) @target right: (_) @each) @variable
[
  (property_declaration type: (_) @type name: (_) @target) (event_declaration type: (_) @type name: (_) @target)
  (declaration_pattern type: (_) @type name: (_) @target) (declaration_expression type: (_) @type name: (_) @target)
  (catch_declaration type: (_) @type name: (_) @target) (enum_member_declaration name: (_) @target)
] @variable
(assignment_expression left: (_) @target right: (_) @value) @assignment
(return_statement (_) @value) @return

"this" @this
"base" @super
(member_access_expression expression: _ @object name: (_) @field) @member
(qualified_name qualifier: (_) @object name: (_) @field) @member
(conditional_access_expression
  condition: (_) @object
  [
    (member_binding_expression name: (_) @field) @member
    (invocation_expression function: (member_binding_expression name: (_) @field) @member)
  ])
(member_binding_expression name: (_) @field) @member
(invocation_expression function: (_) @callee arguments: (_) @arguments) @call
(constructor_initializer ["this" "base"] @callee (argument_list) @arguments) @call
(object_creation_expression type: (_) @callee arguments: (_)? @arguments) @new
(generic_name (identifier) @object (type_argument_list) @arguments) @generic
(element_access_expression expression: (_) @object) @index
(array_type type: (_) @value) @list
[(cast_expression type: (_) @type) (as_expression right: (_) @type)] @cast
(await_expression) @unwrap
(argument name: (_)? @key (_) @value .) @entry
(conditional_expression consequence: (_) @value alternative: (_) @value) @either
[
  (nullable_type) (parenthesized_expression) (postfix_unary_expression) (primary_constructor_base_type type: (_) @value)
  (conditional_access_expression (_) @value .)
] @either
