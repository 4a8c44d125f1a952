; The grammar puts a function's body after its signature, and each step of `a.b(c)` after the one before.
(identifier) @name
(type_identifier) @type_name
[(label (identifier) @label) (combinator (identifier) @label) (constructor_signature . (identifier) @label) (factory_constructor_signature . (identifier) @label)]

(import_specification (configurable_uri (uri) @source) (identifier) @target) @import
((import_specification (configurable_uri (uri) @source)) @wildcard (#not-match? @wildcard "['\"]\\s+(deferred )?as "))
[(library_export (configurable_uri (uri) @source)) (part_directive (uri) @source) (part_of_directive (uri) @source)] @wildcard

[
  (class_definition name: (_) @target) (enum_declaration name: (_) @target) (mixin_declaration (identifier) @target)
  (class_definition superclass: (_ [(type_identifier) @base (mixins (type_identifier) @base)]))
  (class_definition interfaces: (_ (type_identifier) @base))
  (mixin_declaration (type_identifier) @base)
] @class
(extension_declaration class: (type_identifier) @owner) @extension
(extension_declaration name: (_) @label)
(type_alias . (type_identifier) @target) @alias
(_
  (method_signature [
    (function_signature name: (_) @target)
    (getter_signature name: (_) @target)
    (setter_signature name: (_) @target)
    (constructor_signature (identifier) @target . (formal_parameter_list))
    (factory_constructor_signature . (identifier) @type (identifier) @target)
    (factory_constructor_signature . (identifier) @target . (formal_parameter_list))
    (operator_signature)
  ]) @function
  . (function_body) @until)
(_ [(function_signature name: (_) @target) (getter_signature name: (_) @target)] @function . (function_body) @until)
(lambda_expression parameters: (function_signature name: (_) @target)) @function
(declaration [
  (function_signature name: (_) @target)
  (getter_signature name: (_) @target)
  (constructor_signature (identifier) @target . (formal_parameter_list))
  (constant_constructor_signature (identifier) @target . (formal_parameter_list))
]) @function
(function_expression) @function
[(method_signature (_ . (type_identifier) @type name: (_))) (declaration (_ . (type_identifier) @type name: (_)))] @function
(program [(function_signature . (type_identifier) @type) (getter_signature . (type_identifier) @type)] @function)
[(method_signature (getter_signature)) (method_signature (setter_signature)) (declaration (getter_signature))] @is_property
[(block) (for_statement)] @block

(type_parameter . (type_identifier) @target) @type_parameter
(formal_parameter (type_identifier)? @type (identifier) @target) @parameter
(formal_parameter [(constructor_param (identifier) @target) (super_formal_parameter (identifier) @target)]) @parameter
(initialized_variable_definition (type_identifier)? @type name: (_) @target) @variable
(initialized_variable_definition name: (_) @target (_) @value .) @variable
(declaration (type_identifier) @type [(initialized_identifier_list (_ . (identifier) @target @variable)) (static_final_declaration_list (_ . (identifier) @target @variable))])
[(initialized_identifier . (identifier) @target @variable) (static_final_declaration . (identifier) @target @variable)]
[(initialized_identifier . (identifier) @target (_) @value .) (static_final_declaration . (identifier) @target (_) @value .)] @variable
(for_loop_parts name: (_) @target value: (_) @each .) @variable
(enum_constant name: (_) @target) @variable

(this) @this
(super) @super
(_ (_) @object . (selector [(unconditional_assignable_selector (identifier) @field) (conditional_assignable_selector (identifier) @field)]) @member)
(_ (_) @object . [(unconditional_assignable_selector (identifier) @field) (conditional_assignable_selector (identifier) @field)] @member (#any-of? @object "super" "this"))
(assignable_expression (_) @object . (unconditional_assignable_selector (identifier) @field) @member)
(_ (_) @callee . (selector (argument_part (arguments) @arguments)) @call)
(_ [(identifier) (selector)] @object . (cascade_section (cascade_selector (identifier) @field) @member))
(cascade_section (cascade_selector (identifier) @field) @member)
(cascade_section (cascade_selector) @callee . (argument_part (arguments) @arguments) @call)
[(new_expression (type_identifier) @callee (arguments) @arguments) (const_object_expression (type_identifier) @callee (arguments) @arguments)] @new
(await_expression (_) @value .) @unwrap
(named_argument (label (identifier) @key) (_) @value .) @entry
[(argument (_) @value .) (parenthesized_expression (_) @value .) (unary_expression (await_expression) @value)] @either
