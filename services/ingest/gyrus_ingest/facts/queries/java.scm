(identifier) @name
(type_identifier) @type_name
[(element_value_pair key: (_) @label) (labeled_statement (identifier) @label)]

(package_declaration [(identifier) (scoped_identifier)] @target) @package
(import_declaration) @paths

[(class_declaration name: (_) @target) (record_declaration name: (_) @target) (enum_declaration name: (_) @target)] @class
(class_declaration superclass: (superclass (_) @base)) @class
(_ interfaces: (super_interfaces (type_list (_) @base))) @class
(object_creation_expression type: (_) @base (class_body) @class)
(enum_constant body: (_) @class)
[(interface_declaration name: (_) @target) (annotation_type_declaration name: (_) @target)] @interface
(interface_declaration (extends_interfaces (type_list (_) @base))) @interface
[(method_declaration type: (_) @type name: (_) @target) (annotation_type_element_declaration type: (_) @type name: (_) @target)] @function
[(constructor_declaration name: (_) @target) (compact_constructor_declaration name: (_) @target) (lambda_expression body: (_) @value)] @function
[(block) (for_statement) (enhanced_for_statement) (catch_clause) (try_with_resources_statement)] @block

(type_parameter (type_identifier) @target (type_bound)? @type) @type_parameter
(formal_parameter type: (_) @type name: (_) @target) @parameter
(spread_parameter (_) @type . (variable_declarator name: (_) @target)) @rest
[(lambda_expression parameters: (identifier) @target @parameter) (inferred_parameters (identifier) @target @parameter)]
(local_variable_declaration type: (_) @type declarator: (_ name: (_) @target value: (_)? @value) (#not-eq? @type "var")) @variable
(variable_declarator name: (_) @target value: (_) @value) @variable
[(field_declaration type: (_) @type declarator: (_ name: (_) @target)) (constant_declaration type: (_) @type declarator: (_ name: (_) @target))] @variable
(enhanced_for_statement name: (_) @target value: (_) @each) @variable
(enhanced_for_statement type: (_) @type name: (_) @target (#not-eq? @type "var")) @variable
[(resource type: (_) @type name: (_) @target) (catch_formal_parameter (catch_type) @type name: (_) @target)] @variable
[(instanceof_expression right: (_) @type name: (_) @target) (type_pattern (_) @type . (identifier) @target)] @variable
(enum_declaration name: (_) @type body: (_ (enum_constant name: (_) @target) @variable))
(assignment_expression left: (_) @target right: (_) @value) @assignment
(return_statement (_) @value) @return

(this) @this
(super) @super
(field_access object: (_) @object field: (_) @field) @member
[(scoped_type_identifier . (_) @object (_) @field .) (scoped_identifier scope: (_) @object name: (_) @field)] @member
(method_reference . (_) @object (identifier) @field) @member
(method_invocation object: (_) @object name: (_) @member)
(method_invocation name: (_) @callee arguments: (_) @arguments) @call
(explicit_constructor_invocation constructor: (_) @callee arguments: (_) @arguments) @call
(object_creation_expression type: (_) @callee arguments: (_) @arguments) @new
(generic_type . (_) @object (type_arguments) @arguments) @generic
(array_access array: (_) @object) @index
[(array_type element: (_) @value) (array_initializer)] @list
(cast_expression type: (_) @type) @cast
(ternary_expression consequence: (_) @value alternative: (_) @value) @either
[(parenthesized_expression) (catch_type) (type_bound) (wildcard) (annotated_type) (assignment_expression left: (_) @value)] @either
