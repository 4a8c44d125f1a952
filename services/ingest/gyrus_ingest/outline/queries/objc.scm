; A method is named by the first word of its selector.
(class_interface . (identifier) @name category: (_)) @impl @body
(class_interface . (identifier) @name) @class @body
(class_implementation . (identifier) @name) @impl @body
(protocol_declaration . (identifier) @name) @interface @body
[(implementation_definition) (qualified_protocol_interface_declaration)] @inside
(method_definition (method_type) . (identifier) @name) @method
(method_declaration (method_type) . (identifier) @name) @prototype
(property_declaration (struct_declaration (struct_declarator [(identifier) @name (pointer_declarator declarator: (identifier) @name)]))) @property

[(preproc_def name: (_) @name) (preproc_function_def name: (_) @name)] @macro
(function_definition
  declarator: [(function_declarator declarator: (_) @name) (pointer_declarator declarator: (function_declarator declarator: (_) @name))]) @function
(declaration
  declarator: [(function_declarator declarator: (identifier) @name) (pointer_declarator declarator: (function_declarator declarator: (identifier) @name))]) @prototype
[(enum_specifier name: (_) @name body: (_)) (type_definition type: (enum_specifier body: (_)) declarator: (_) @name)] @enum
[(struct_specifier name: (_) @name body: (_)) (type_definition type: (struct_specifier body: (_)) declarator: (_) @name)] @struct
(type_definition declarator: (type_identifier) @name) @type
(declaration
  declarator: [
    (identifier) @name
    (pointer_declarator declarator: (identifier) @name)
    (init_declarator declarator: [(identifier) @name (pointer_declarator declarator: (identifier) @name)])
  ]) @variable
