[(normal_command (identifier) @name) (variable) @name]
((unquoted_argument) @name (#match? @name "^[\\w-]+$"))
(normal_command (identifier) @callee) @call
(normal_command (identifier) @_f (#match? @_f "(?i)^(include|add_subdirectory)$")) @text
[(function_command (argument_list (argument (_) @label))) (macro_command (argument_list (argument (_) @label)))]
(normal_command
  (identifier) @_f
  (argument_list . (argument (_) @label))
  (#match? @_f "(?i)^(set|(cmake_dependent_)?option|add_(library|executable|custom_target))$"))
