[(identifier) (constant)] @name

(call !receiver method: (_) @_f arguments: (argument_list . (string) @source) (#any-of? @_f "require" "require_relative")) @wildcard

[(class name: (_) @target) (module name: (_) @target) (class superclass: (superclass (_) @base))] @class
(_ name: [(constant) (scope_resolution)] body: (body_statement (call !receiver method: (_) @_f arguments: (argument_list (_) @base)))
  (#any-of? @_f "include" "extend" "prepend")) @class
[(method name: (_) @target) (singleton_method name: (_) @target) (method body: (_ (_) @value .)) (singleton_method body: (_ (_) @value .))] @function
[(block) (do_block) (lambda)] @function

[(method_parameters (identifier) @target @parameter) (block_parameters (identifier) @target @parameter) (lambda_parameters (identifier) @target @parameter)]
[(optional_parameter name: (_) @target) (keyword_parameter name: (_) @target) (block_parameter name: (_) @target)] @parameter
[(splat_parameter name: (_) @target) (hash_splat_parameter name: (_) @target)] @rest
[(assignment left: (_) @target right: (_) @value) (operator_assignment left: (_) @target operator: "||=" right: (_) @value)] @variable
[(for pattern: (_) @target value: (in (_) @each)) (exception_variable (_) @target) (block_parameters (destructured_parameter) @target)] @variable
[(left_assignment_list (_) @item) (destructured_parameter (_) @item)] @pattern
(return (argument_list . (_) @value)) @return

(self) @this
(instance_variable) @own
(scope_resolution scope: (_) @object name: (_) @field) @member
(scope_resolution !scope name: (_) @value) @either
(call receiver: (constant) @callee method: (_) @_f arguments: (_)? @arguments (#eq? @_f "new")) @new
(call receiver: (scope_resolution) @callee method: (_) @_f arguments: (_)? @arguments (#eq? @_f "new")) @new
(call receiver: (_) @object method: (_) @member)
(call method: (_) @callee arguments: (_)? @arguments) @call
(element_reference object: (_) @object) @index
(array) @list
[(parenthesized_statements) (assignment right: (_) @value) (operator_assignment right: (_) @value)] @either
