(identifier) @name
(keyword_argument name: (_) @label)

(import_statement name: (dotted_name) @source) @import
(import_statement name: (aliased_import name: (_) @source alias: (_) @target)) @import
(import_from_statement module_name: (_) @source name: (dotted_name) @key) @import
(import_from_statement module_name: (_) @source name: (aliased_import name: (_) @key alias: (_) @target)) @import
(import_from_statement module_name: (_) @source (wildcard_import)) @wildcard

(class_definition name: (_) @target) @class
(class_definition superclasses: (argument_list [(identifier) (attribute) (subscript)] @base)) @class
(function_definition name: (_) @target return_type: (_)? @type) @function
(lambda body: (_) @value) @function
[(list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @block
(decorated_definition
  (decorator [(identifier) @_name (attribute attribute: (_) @_name)])
  definition: (_) @is_property
  (#any-of? @_name "property" "cached_property" "setter" "deleter"))
(decorated_definition (decorator) @_text definition: (_) @is_fixture (#match? @_text "^@(\\w+\\.)?fixture\\b"))
(if_statement
  condition: (call function: (identifier) @_f arguments: (argument_list . (identifier) @target . (_) @type))
  consequence: (_) @narrowing
  (#eq? @_f "isinstance"))
(elif_clause
  condition: (call function: (identifier) @_f arguments: (argument_list . (identifier) @target . (_) @type))
  consequence: (_) @narrowing
  (#eq? @_f "isinstance"))

(parameters (identifier) @target @parameter)
(lambda_parameters (identifier) @target @parameter)
(default_parameter name: (_) @target value: (_) @value) @parameter
(typed_default_parameter name: (_) @target type: (_) @type) @parameter
(typed_parameter . (identifier) @target type: (_) @type) @parameter
(typed_parameter . [(list_splat_pattern (_) @target) (dictionary_splat_pattern (_) @target)] type: (_) @type) @rest
(parameters [(list_splat_pattern (_) @target) (dictionary_splat_pattern (_) @target)] @rest)
(function_definition type_parameters: (type_parameter (type (identifier) @target @type_parameter)))
(class_definition type_parameters: (type_parameter (type (identifier) @target @type_parameter)))
(type_alias_statement . (type (identifier) @target) (type) @value) @alias

(assignment left: (_) @target type: (_)? @type right: (_)? @value) @variable
(named_expression name: (_) @target value: (_) @value) @variable
(for_statement left: (_) @target right: (_) @each) @variable
(for_in_clause left: (_) @target right: (_) @each) @comprehension
(with_item (as_pattern . (_) @entered alias: (as_pattern_target (_) @target))) @variable
(except_clause (as_pattern . (_) @type alias: (as_pattern_target (_) @target))) @variable
[(pattern_list (_) @item) (tuple_pattern (_) @item) (list_pattern (_) @item)] @pattern
(return_statement (_) @value) @return
(yield (_) @value) @yield

(call function: (identifier) @_f (#eq? @_f "super")) @super
(call function: (_) @callee arguments: (_) @arguments) @call
(decorator [(identifier) (attribute)] @callee) @call
(attribute object: (_) @object attribute: (_) @field) @member
(member_type (_) @object (identifier) @field) @member
(subscript value: (_) @object subscript: (_) @value) @index
(generic_type (identifier) @object (type_parameter) @arguments) @generic
(type (string) @quoted)
(subscript subscript: (string) @quoted (#match? @quoted "^.[A-Z][a-z]\\w*.$"))
(keyword_argument name: (_) @key value: (_) @value) @entry
(pair value: (_) @value) @entry
[(type) (union_type) (parenthesized_expression) (boolean_operator)] @either
(binary_operator operator: "|") @either
(conditional_expression . (_) @value (_) @value .) @either
[(assignment right: (_) @value) (named_expression value: (_) @value)] @either
(await) @unwrap
[(list) (set)] @list
[(list_comprehension body: (_) @value) (set_comprehension body: (_) @value) (generator_expression body: (_) @value)] @list
[(tuple) (expression_list)] @tuple
[(dictionary) (dictionary_comprehension body: (_) @value)] @map
