; The ways from a value that is captured as @holder to the object literals whose functions are its members.
(object) @members
[(parenthesized_expression (_) @through) (call_expression arguments: (_) @through) (new_expression arguments: (_) @through)]
(call_expression function: [(call_expression) (member_expression)] @through)
(member_expression object: (call_expression) @through)
(arguments (_) @through)
(arrow_function body: [(parenthesized_expression) (statement_block)] @through)
(function_expression body: (_) @through)
(statement_block (return_statement (object) @through))
; A store that is written as a function, whose inner functions it returns.
(arguments (_ body: (statement_block (return_statement (object))) @members))
