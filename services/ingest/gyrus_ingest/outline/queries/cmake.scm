; `if`, `else` and `endif` are blanked before parsing, and become the conditions of what they enclose.
(function_def (function_command (argument_list . (argument) @name))) @function
(macro_def (macro_command (argument_list . (argument) @name))) @macro
(normal_command (identifier) @_f (argument_list . (argument) @name) (#match? @_f "(?i)^(cmake_dependent_)?option$")) @key
(normal_command
  (identifier) @_f
  (argument_list . (argument) @name (argument) @_cache)
  (#match? @_f "(?i)^set$")
  (#eq? @_cache "CACHE")) @key
(normal_command (identifier) @_f (argument_list . (argument) @name) (#match? @_f "(?i)^add_(library|executable|custom_target)$")) @rule
