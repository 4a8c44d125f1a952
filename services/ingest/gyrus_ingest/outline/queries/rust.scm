(attribute_item) @attached
; The macros that rules.py rewrites, and the branches of cfg_if!.
(function_item name: (_) @_f body: (_) @inside (#eq? @_f "__items"))
[(expression_statement) (if_expression) (else_clause) (block)] @inside
((macro_invocation (token_tree) @tokens) (#match? @tokens "\\b(fn|struct|enum|trait|impl|mod|type|const|static)[ <]"))
(function_item name: (_) @name) @function
(function_signature_item name: (_) @name) @prototype
[(struct_item name: (_) @name) (union_item name: (_) @name)] @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name body: (_) @body) @interface
(impl_item
  type: [
    (generic_type type: [(type_identifier) @name (scoped_type_identifier name: (_) @name)])
    (scoped_type_identifier name: (_) @name)
    (dynamic_type trait: (type_identifier) @name)
    (reference_type type: [(type_identifier) @name (generic_type type: (_) @name)])
  ]
  body: (_) @body) @impl
(impl_item type: (_) @name body: (_) @body) @impl
(mod_item name: (_) @name body: (_) @body) @module
(foreign_mod_item body: (_) @inside)
[(type_item name: (_) @name) (associated_type name: (_) @name)] @type
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @variable
(macro_definition name: (_) @name) @macro
