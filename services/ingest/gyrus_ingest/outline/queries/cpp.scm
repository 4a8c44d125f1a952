; This reads the skeleton made by c_skeleton.py, in which every type is `int` and a macro-defined function is `void`.
(preproc_def name: (_) @name) @macro

(function_definition
  type: (_) @_type
  declarator: (function_declarator declarator: (_) @name)
  (#eq? @_type "void")) @function
(function_definition declarator: [(function_declarator declarator: (qualified_identifier) @name) (qualified_identifier) @name]) @method
(function_definition declarator: [(function_declarator declarator: (_) @name) (operator_cast) @name]) @function
(declaration declarator: [(function_declarator declarator: (_) @name) (operator_cast) @name]) @prototype
(field_declaration declarator: (function_declarator declarator: (_) @name)) @prototype

(namespace_definition name: (_) @name body: (_) @body) @module
(namespace_definition body: (_) @inside)
(class_specifier name: (_) @name body: (_) @body) @class
(struct_specifier name: (_) @name body: (_) @body) @struct
(union_specifier name: (_) @name body: (_) @body) @struct
(enum_specifier name: (_) @name body: (_)) @enum

(type_definition type: [(struct_specifier body: (_) @body) (union_specifier body: (_) @body)] declarator: (_) @name) @struct
(type_definition type: (enum_specifier body: (_)) declarator: (_) @name) @enum
(type_definition declarator: (_) @name) @type

(declaration type: (_ name: (_) body: (_))) @inside
(field_declaration type: (_ name: (_) body: (_)) !declarator) @inside
(declaration (type_qualifier) declarator: (_) @name) @constant
(declaration declarator: (_) @name) @variable
