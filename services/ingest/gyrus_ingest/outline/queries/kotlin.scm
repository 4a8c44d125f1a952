(class_declaration "interface" (type_identifier) @name (class_body)? @body) @interface
(class_declaration (type_identifier) @name (enum_class_body) @body) @enum
(class_declaration (type_identifier) @name (class_body)? @body) @class
(object_declaration (type_identifier) @name (class_body)? @body) @class
(companion_object (class_body) @inside)
(function_declaration (simple_identifier) @name) @function
(secondary_constructor "constructor" @name) @method
(property_declaration (variable_declaration (simple_identifier) @name)) @variable
[(getter) (setter)] @continued
(type_alias (type_identifier) @name) @type
