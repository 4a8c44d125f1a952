; A function's body is the node after its signature.
(function_body) @continued
(annotation) @attached

(class_definition name: (_) @name body: (_) @body) @class
(mixin_declaration (identifier) @name (class_body) @body) @class
(extension_declaration name: (_) @name body: (_) @body) @impl
(extension_declaration class: (type_identifier) @name body: (_) @body) @impl
(extension_type_declaration name: (_) @name body: (_) @body) @class
(enum_declaration name: (_) @name body: (_) @body) @enum
(type_alias (type_identifier) @name . [(type_parameters) (formal_parameter_list) (function_type)]) @type
(type_alias . (type_identifier) @name) @type

(declaration (function_signature name: (_) @name)) @prototype
[(method_signature) (declaration)] @wrapper
[(function_signature name: (_) @name) (getter_signature name: (_) @name) (setter_signature name: (_) @name)] @function
(operator_signature (binary_operator) @name) @method
[
  (constructor_signature (identifier) @name . (formal_parameter_list))
  (constant_constructor_signature (identifier) @name . (formal_parameter_list))
  (factory_constructor_signature (identifier) @name . (formal_parameter_list))
  (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))
] @method
[(static_final_declaration_list . (_ . (identifier) @name)) (initialized_identifier_list . (_ . (identifier) @name))] @variable
