[(document) (definition) (type_system_definition) (type_definition) (type_system_extension) (type_extension) (executable_definition)] @inside
(object_type_definition (name) @name (fields_definition)? @body) @class
[(object_type_extension (name) @name (fields_definition)? @body) (interface_type_extension (name) @name (fields_definition)? @body)] @impl
(interface_type_definition (name) @name (fields_definition)? @body) @interface
(input_object_type_definition (name) @name) @struct
(enum_type_definition (name) @name) @enum
[(union_type_definition (name) @name) (scalar_type_definition (name) @name)] @type
(directive_definition (name) @name) @macro
(field_definition (name) @name) @property
[(operation_definition (name) @name) (fragment_definition (fragment_name) @name)] @function
