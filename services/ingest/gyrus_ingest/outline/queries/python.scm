(function_definition name: (_) @name) @function
(class_definition name: (_) @name body: (_) @body) @class
(decorated_definition) @wrapper
(type_alias_statement . (type [(identifier) @name (generic_type (identifier) @name)])) @type
(assignment left: (identifier) @name) @variable
(block) @inside
[(if_statement) (elif_clause) (else_clause) (try_statement) (except_clause) (finally_clause) (with_statement)] @branch
