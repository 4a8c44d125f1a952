; What Objective-C adds to C. A method is named by the first word of its selector.
((identifier) @this (#eq? @this "self"))
((identifier) @super (#eq? @super "super"))
[(method_definition (method_parameter) . (identifier) @label) (method_declaration (method_parameter) . (identifier) @label)]
[(message_expression method: (_) method: (_) @label) (property_attribute (identifier) @label) (_ category: (_) @label)]

[(class_implementation . (identifier) @owner) (class_interface . (identifier) @owner "(")] @extension
[
  (class_interface . (identifier) @target superclass: (_) @base)
  (class_interface superclass: (_) (parameterized_arguments (type_name (type_identifier) @base)))
] @class
(protocol_declaration . (identifier) @target (protocol_reference_list (identifier) @base)?) @interface
[(method_definition (method_type) @type . (identifier) @target) (method_declaration (method_type) @type . (identifier) @target)] @function
(block_literal) @function

(method_parameter (method_type) @type (identifier) @target) @parameter
(struct_declaration (type_identifier)? @type (struct_declarator (_) @target)) @variable

(message_expression receiver: (identifier) @callee . method: (_) @_f (#any-of? @_f "alloc" "new")) @new
(message_expression receiver: (_) @object . method: (_) @member)
(message_expression receiver: (_) . method: (_) @callee) @call
(message_expression method: (_) . ":" . (_) @value) @call
[(method_type (type_name) @value) (type_name (type_identifier) @value)] @either
