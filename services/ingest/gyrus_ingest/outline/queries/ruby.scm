(module name: (_) @name body: (_)? @body) @module
(class name: (_) @name body: (_)? @body) @class
(singleton_class body: (_) @inside)
(method name: (_) @name) @function
(singleton_method name: (_) @name) @method
(assignment
  left: (constant) @name
  right: (call receiver: (constant) @_c block: (do_block body: (_) @body))
  (#any-of? @_c "Struct" "Data" "Class")) @class
(assignment left: (constant) @name) @constant

(call
  method: (identifier) @_f
  arguments: (argument_list . [(string) (constant) (scope_resolution)] @name)
  block: (do_block body: (_) @body)
  (#any-of? @_f "describe" "context" "feature" "shared_examples")) @test
(call method: (identifier) @_f arguments: (argument_list . (string) @name) block: (_) (#any-of? @_f "it" "test" "specify" "scenario")) @test
(call arguments: (argument_list . [(method) (singleton_method)]) @inside) ; private def ...
(call block: (do_block body: (_) @branch))
[(if) (unless) (then) (else) (elsif) (begin)] @branch
