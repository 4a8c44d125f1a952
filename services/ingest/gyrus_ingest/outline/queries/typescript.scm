(ambient_declaration (statement_block) @inside)
(ambient_declaration) @wrapper
(abstract_class_declaration name: (_) @name body: (_) @body) @class
(interface_declaration name: (_) @name body: (_) @body) @interface
(enum_declaration name: (_) @name) @enum
(type_alias_declaration name: (_) @name) @type
[(internal_module name: (_) @name body: (_) @body) (module name: (_) @name body: (_) @body)] @module
[(function_signature name: (_) @name) (method_signature name: (_) @name) (abstract_method_signature name: (_) @name)] @prototype
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)]) @method
(public_field_definition
  name: (_) @name
  value: [
    (call_expression function: (identifier) arguments: (arguments . [(arrow_function) (function_expression)]))
    (as_expression . (parenthesized_expression [(arrow_function) (function_expression)]))
    (satisfies_expression . (parenthesized_expression [(arrow_function) (function_expression)]))
    (generator_function)
  ]) @method
(public_field_definition name: (_) @name type: (type_annotation (function_type))) @property
(public_field_definition "static" "readonly" name: (_) @name) @constant
(export_statement "default" @name value: [(as_expression) (satisfies_expression)] @holder) @variable @if_members
