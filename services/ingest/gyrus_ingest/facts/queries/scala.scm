((identifier) @this (#eq? @this "this"))
((identifier) @super (#eq? @super "super"))
((identifier) @name (#not-any-of? @name "this" "super"))
(type_identifier) @type_name
(arguments (assignment_expression left: (identifier) @label))

(package_clause name: (_) @target !body) @package
(package_clause name: (_) @target body: (_)) @module
(import_declaration) @paths

[(trait_definition name: (_) @target) (trait_definition extend: (_ [(type_identifier) (generic_type) (stable_type_identifier)] @base))] @interface
[
  (class_definition name: (_) @target) (object_definition name: (_) @target) (enum_definition name: (_) @target)
  (class_definition extend: (_ [(type_identifier) (generic_type) (stable_type_identifier)] @base))
  (object_definition extend: (_ [(type_identifier) (generic_type) (stable_type_identifier)] @base))
  (instance_expression . (_) @base (template_body))
] @class
(package_object name: (_) @target) @module
(type_definition name: (_) @target type: (_) @value) @alias
[
  (function_definition name: (_) @target return_type: (_)? @type body: (_) @value)
  (function_declaration name: (_) @target return_type: (_)? @type)
  (lambda_expression)
] @function
[(block) (indented_block) (case_clause) (for_expression) (extension_definition)] @block

(type_parameters name: (_) @target) @type_parameter
[(parameter name: (_) @target type: (_) @type) (binding name: (_) @target type: (_)? @type)] @parameter
(lambda_expression parameters: (identifier) @target @parameter)
(class_parameter name: (_) @target type: (_) @type) @variable
[(val_definition pattern: (_) @target type: (_)? @type value: (_) @value) (var_definition pattern: (_) @target type: (_)? @type value: (_) @value)] @variable
[(val_declaration name: (_) @target type: (_) @type) (typed_pattern pattern: (identifier) @target type: (_) @type)] @variable
(enumerator . (_) @target . (_) @each) @variable
(case_class_pattern pattern: (identifier) @target (#match? @target "^[a-z]")) @variable
(simple_enum_case name: (_) @target) @variable
(tuple_pattern (_) @item) @pattern

(field_expression value: (_) @object field: (_) @field) @member
(stable_type_identifier . (_) @object (type_identifier) @field) @member
(infix_expression left: (_) @object operator: (identifier) @member)
(infix_expression operator: (identifier) @callee right: (_) @value) @call
(call_expression function: (_) @callee arguments: (arguments) @arguments) @call
(call_expression function: (_) @callee arguments: [(block) (case_block) (colon_argument)] @value) @call
(instance_expression . [(type_identifier) (generic_type) (stable_type_identifier)] @callee arguments: (_)? @arguments) @new
[(generic_type type: (_) @object type_arguments: (_) @arguments) (generic_function function: (_) @object type_arguments: (_) @arguments)] @generic
[(parenthesized_expression) (block (_) @value .) (indented_block (_) @value .)] @either
