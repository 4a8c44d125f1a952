(type_identifier) @type_name

(import_require_clause (identifier) @target source: (_) @source) @import
(export_statement "=" (_) @value) @export

[(internal_module name: (identifier) @target) (module name: (identifier) @target)] @module
[(abstract_class_declaration name: (_) @target) (enum_declaration name: (_) @target)] @class
(_ (class_heritage [(extends_clause value: (_) @base) (implements_clause (_) @base)])) @class
[(interface_declaration name: (_) @target) (interface_declaration (extends_type_clause type: (_) @base)) (object_type)] @interface
(type_alias_declaration name: (_) @target value: (_) @value) @alias
[(function_signature name: (_) @target) (method_signature name: (_) @target) (abstract_method_signature name: (_) @target)] @function
[
  (function_declaration return_type: (_) @type)
  (generator_function_declaration return_type: (_) @type)
  (function_expression return_type: (_) @type)
  (arrow_function return_type: (_) @type)
  (method_definition return_type: (_) @type)
  (function_signature return_type: (_) @type)
  (method_signature return_type: (_) @type)
  (abstract_method_signature return_type: (_) @type)
  (function_type return_type: (_) @type)
  (constructor_type type: (_) @type)
  (call_signature return_type: (_)? @type)
  (construct_signature type: (_)? @type)
] @function
; What can be called or indexed counts as a base.
[(interface_declaration body: (_ [(call_signature) (construct_signature) (index_signature)] @base))] @interface
(object_type [(call_signature) (construct_signature) (index_signature)] @base) @interface
(index_signature type: (_) @value) @map
(index_signature name: (_) @label)

(type_parameter name: (_) @target constraint: (_)? @type value: (_)? @value) @type_parameter
(required_parameter pattern: [(identifier) (object_pattern) (array_pattern)] @target type: (_)? @type value: (_)? @value) @parameter
(optional_parameter pattern: (_) @target type: (_)? @type) @parameter
(required_parameter pattern: (rest_pattern) @target type: (_)? @type) @rest
(required_parameter [(accessibility_modifier) "readonly"] pattern: (_) @target type: (_)? @type value: (_)? @value) @attribute
(optional_parameter [(accessibility_modifier) "readonly"] pattern: (_) @target type: (_)? @type) @attribute
(variable_declarator name: (_) @target type: (_) @type) @variable
(public_field_definition name: (_) @target type: (_)? @type value: (_)? @value) @variable
(property_signature name: (_) @target type: (_)? @type) @variable

(nested_type_identifier module: (_) @object name: (_) @field) @member
(lookup_type . (_) @object (literal_type (string) @field)) @member
(generic_type name: (_) @object type_arguments: (_) @arguments) @generic
(instantiation_expression . (_) @object type_arguments: (_) @arguments) @generic
[(call_expression type_arguments: (_) @generics)] @call
[(new_expression type_arguments: (_) @generics)] @new
; The grammar takes `await f<T>()` for `(await f)<T>()`, and does the same after an operator.
(call_expression function: [(await_expression (_) @value) (binary_expression right: (_) @value) (unary_expression argument: (_) @value)] @either)
(this_type) @this
(type_query) @typeof
(array_type) @list
(tuple_type) @tuple
(as_expression (_) "const") @either
(as_expression (_) (_) @type) @cast
(satisfies_expression . (_) @value) @either
(conditional_type consequence: (_) @value alternative: (_) @value) @either
[
  (type_annotation) (union_type) (intersection_type) (parenthesized_type) (readonly_type) (constraint) (default_type)
  (non_null_expression) (optional_type) (rest_type)
] @either
