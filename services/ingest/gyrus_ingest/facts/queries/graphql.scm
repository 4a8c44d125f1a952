(named_type (name) @type_name)
[(fragment_spread (fragment_name (name) @name)) (directive (name) @name)]

[(object_type_definition (name) @target) (input_object_type_definition (name) @target) (enum_type_definition (name) @target)] @class
(object_type_definition (implements_interfaces (named_type (name) @base))) @class
(interface_type_definition (name) @target) @interface
(object_type_extension (name) @owner) @extension
(object_type_extension (name) @type_name)
[(operation_definition (name) @target) (fragment_definition (fragment_name (name) @target))] @function
(field_definition (name) @target) @variable

(field (name) @field) @member
(fragment_spread (fragment_name (name) @callee)) @call
