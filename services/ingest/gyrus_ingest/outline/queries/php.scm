(namespace_definition name: (_) @name body: (_) @body) @module
(namespace_definition body: (_) @inside)
(namespace_definition name: (_) @name) @module @heading
[(class_declaration name: (_) @name body: (_) @body) (trait_declaration name: (_) @name body: (_) @body)] @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name !body) @prototype
(method_declaration name: (_) @name) @method
(const_declaration (const_element . (name) @name)) @constant
(property_declaration (property_element (variable_name (name) @name))) @variable
[(if_statement) (else_clause) (compound_statement)] @branch
