[(simple_expansion (variable_name) @name) (expansion (variable_name) @name) (subscript name: (variable_name) @name) (command_name (word) @name)]
(command name: (command_name (word) @callee)) @call
(command argument: (word) @text)
(command name: (_) @_f (#any-of? @_f "source" ".")) @text
(function_definition body: (_) @block)
(declaration_command "local" [(variable_name) @target (variable_assignment name: (_) @target)]) @variable
