((identifier) @this (#eq? @this "self"))
((identifier) @name (#not-eq? @name "self"))

(function_call name: (identifier) @_f arguments: (arguments . (string) @source) (#eq? @_f "require")) @require
(chunk (return_statement (expression_list . (_) @value)) @export)

(table_constructor) @literal
(function_call name: (identifier) @_f arguments: (arguments . (table_constructor) @literal . (identifier) @base) (#eq? @_f "setmetatable"))
[(function_declaration name: [(dot_index_expression) (method_index_expression)] @label)
 (assignment_statement (variable_list . (dot_index_expression) @label) (expression_list . (function_definition)))]
(function_declaration name: [(dot_index_expression table: (_) @owner field: (_) @target) (method_index_expression table: (_) @owner method: (_) @target)]) @function
(assignment_statement
  (variable_list . (dot_index_expression table: (_) @owner field: (_) @target))
  (expression_list . (function_definition) @function))
[(function_declaration name: (identifier) @target) (function_definition)] @function
[(function_declaration "local") (variable_declaration)] @is_private
[(block) (for_statement)] @block

(parameters (identifier) @target @parameter)
(variable_declaration [(variable_list (identifier) @target) (assignment_statement (variable_list (identifier) @target))]) @variable
(variable_declaration (assignment_statement (variable_list . (identifier) @target) (expression_list . (_) @value))) @variable
[(for_generic_clause (variable_list (identifier) @target)) (for_numeric_clause name: (_) @target)] @variable
(field name: (identifier) @target value: (_) @value) @variable
(chunk (assignment_statement (variable_list . (identifier) @target) (expression_list . (_) @value)) @variable)
(block (assignment_statement (variable_list . (_) @target) (expression_list . (_) @value)) @assignment)
(return_statement (expression_list . (_) @value)) @return

[(dot_index_expression table: (_) @object field: (_) @field) (method_index_expression table: (_) @object method: (_) @field)] @member
(bracket_index_expression table: (_) @object) @index
(function_call name: (identifier) @_f arguments: (arguments . (_) @value) (#eq? @_f "setmetatable")) @either
(function_call name: (_) @callee arguments: (_) @arguments) @call
(parenthesized_expression) @either
