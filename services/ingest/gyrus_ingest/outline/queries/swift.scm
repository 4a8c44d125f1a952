(class_declaration declaration_kind: "struct" name: (_) @name body: (_) @body) @struct
(class_declaration declaration_kind: "enum" name: (_) @name body: (_) @body) @enum
(class_declaration declaration_kind: "extension" name: (user_type . (type_identifier) @name . (type_arguments) .) body: (_) @body) @impl
(class_declaration declaration_kind: "extension" name: (_) @name body: (_) @body) @impl
(class_declaration name: (_) @name body: (_) @body) @class
(protocol_declaration name: (_) @name body: (_) @body) @interface
(function_declaration "func" . _ @name) @function
(protocol_function_declaration "func" . _ @name) @prototype
[(init_declaration "init" @name) (deinit_declaration "deinit" @name) (subscript_declaration "subscript" @name)] @method
(property_declaration name: (pattern (simple_identifier) @name) (computed_property)) @property
(property_declaration name: (pattern (simple_identifier) @name)) @variable
(typealias_declaration "typealias" . (_) @name) @type
(associatedtype_declaration "associatedtype" . (_) @name) @type
(protocol_property_declaration name: (pattern (simple_identifier) @name)) @property
