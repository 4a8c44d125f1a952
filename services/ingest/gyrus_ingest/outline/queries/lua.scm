(function_declaration name: (method_index_expression table: (_) @name method: (_) @name)) @method
(function_declaration name: (_) @name) @function
(variable_declaration) @wrapper
(assignment_statement (expression_list . (function_call name: (identifier) @_f)) (#eq? @_f "require")) @skip
(assignment_statement (variable_list . [(identifier) (dot_index_expression)] @name) (expression_list . (function_definition))) @function
(assignment_statement (variable_list . [(identifier) (dot_index_expression)] @name) (expression_list . (table_constructor) @body)) @variable
(assignment_statement (variable_list . (identifier) @name)) @variable
(field name: (identifier) @name value: (function_definition)) @function
(return_statement (expression_list . (table_constructor) @inside))

(function_call name: (identifier) @_f arguments: (arguments . (string) @name (function_definition body: (_) @body)) (#any-of? @_f "describe" "context")) @test
(function_call name: (identifier) @_f arguments: (arguments . (string) @name (function_definition)) (#any-of? @_f "it" "test")) @test
[(if_statement) (elseif_statement) (else_statement) (do_statement) (block)] @branch
