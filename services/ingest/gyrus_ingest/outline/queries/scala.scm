(package_clause body: (_) @inside)
[(class_definition name: (_) @name body: (_)? @body) (given_definition name: (_) @name body: (with_template_body) @body)] @class
[(object_definition name: (_) @name body: (_)? @body) (package_object name: (_) @name body: (_)? @body)] @module
(trait_definition name: (_) @name body: (_)? @body) @interface
(enum_definition name: (_) @name body: (_) @body) @enum
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @prototype
[(val_definition pattern: (identifier) @name) (var_definition pattern: (identifier) @name) (given_definition name: (_) @name)] @variable
(type_definition name: (_) @name) @type
(extension_definition) @inside
(call_expression function: (call_expression function: (identifier) @_f arguments: (arguments . (string) @name)) (#any-of? @_f "test" "it")) @test
