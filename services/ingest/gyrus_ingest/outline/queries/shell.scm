(function_definition name: (_) @name) @function
(variable_assignment name: (variable_name) @name) @variable
(declaration_command) @wrapper
[(if_statement) (elif_clause) (else_clause) (compound_statement) (subshell) (list) (redirected_statement)] @branch
