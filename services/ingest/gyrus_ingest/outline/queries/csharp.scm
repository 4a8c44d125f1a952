(namespace_declaration name: (_) @name body: (_) @body) @module
(file_scoped_namespace_declaration name: (_) @name) @module @body
[(class_declaration name: (_) @name (declaration_list)? @body) (record_declaration name: (_) @name (declaration_list)? @body)] @class
(struct_declaration name: (_) @name (declaration_list)? @body) @struct
(interface_declaration name: (_) @name (declaration_list)? @body) @interface
(enum_declaration name: (_) @name) @enum
(delegate_declaration name: (_) @name) @type
(method_declaration name: (_) @name !body) @prototype
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name) (destructor_declaration name: (_) @name)] @method
(operator_declaration "operator" @name . _ @name . (parameter_list)) @method
(operator_declaration "operator" @name) @method
(conversion_operator_declaration "operator" @name type: (_) @name) @method
[(property_declaration name: (_) @name) (event_declaration name: (_) @name) (indexer_declaration "this" @name)] @property
(field_declaration (modifier "const") (variable_declaration (variable_declarator name: (_) @name))) @constant
(field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(event_field_declaration (variable_declaration (variable_declarator name: (_) @name))) @variable
(global_statement (local_function_statement name: (_) @name)) @function
