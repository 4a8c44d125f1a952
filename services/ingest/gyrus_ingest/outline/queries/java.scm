[(class_declaration name: (_) @name body: (_) @body) (record_declaration name: (_) @name body: (_) @body)] @class
[(interface_declaration name: (_) @name body: (_) @body) (annotation_type_declaration name: (_) @name body: (_) @body)] @interface
(enum_declaration name: (_) @name body: (_) @body) @enum
(enum_body_declarations) @inside
(method_declaration name: (_) @name !body) @prototype
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name) (compact_constructor_declaration name: (_) @name)] @method
(constant_declaration declarator: (_ name: (_) @name)) @constant
(field_declaration declarator: (_ name: (_) @name)) @variable
(annotation_type_element_declaration name: (_) @name) @prototype
