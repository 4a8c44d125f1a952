(identifier) @name
(type_identifier) @type_name
[(lifetime (_) @label) (attribute (identifier) @label) (token_tree (identifier) @label)]

(use_declaration argument: (_) @paths)
(mod_item name: (_) @source @child !body) @import
[(macro_invocation (token_tree) @text) (macro_rule right: (_) @text)]

(mod_item name: (_) @target body: (_)) @module
[(struct_item name: (_) @target) (union_item name: (_) @target) (enum_item name: (_) @target) (enum_variant name: (_) @target body: (_))] @class
[(trait_item name: (_) @target) (trait_item bounds: (trait_bounds (_) @base))] @interface
(impl_item trait: (_)? @base type: (_) @owner) @extension
(type_item name: (_) @target type: (_) @value) @alias
(macro_definition name: (_) @target) @macro
[(function_item name: (_) @target return_type: (_)? @type) (function_signature_item name: (_) @target return_type: (_)? @type)] @function
(closure_expression body: (_) @value) @function
[(block) (match_arm) (if_expression) (while_expression) (for_expression)] @block

(type_parameter name: (_) @target bounds: (_)? @type) @type_parameter
(where_predicate left: (type_identifier) @target bounds: (_) @type) @type_parameter
(parameter pattern: (_) @target type: (_) @type) @parameter
(closure_parameters [(identifier) (tuple_pattern) (reference_pattern)] @target @parameter)
(let_declaration pattern: (_) @target type: (_)? @type value: (_)? @value) @variable
(let_condition pattern: (_) @target value: (_) @value) @variable
(for_expression pattern: (_) @target value: (_) @each) @variable
(match_arm pattern: (match_pattern . [(tuple_struct_pattern) (struct_pattern) (tuple_pattern)] @target)) @variable
(match_expression value: (_) @value body: (_ (match_arm pattern: (match_pattern . (tuple_struct_pattern) @target)))) @variable
[(field_declaration name: (_) @target type: (_) @type) (const_item name: (_) @target type: (_) @type) (static_item name: (_) @target type: (_) @type)] @variable
(ordered_field_declaration_list type: (_) @type @positional)
(enum_item name: (_) @type body: (_ (enum_variant name: (_) @target !body) @variable))
(assignment_expression left: (_) @target right: (_) @value) @assignment
[(tuple_pattern (_) @item) (reference_pattern (_) @whole) (ref_pattern (_) @whole) (mut_pattern (identifier) @whole)] @pattern
(tuple_struct_pattern type: (_) @_name (_) @inner (#any-of? @_name "Some" "Ok" "Poll::Ready" "Ready")) @pattern
(tuple_struct_pattern type: (_) @type (_) @item (#not-any-of? @type "Some" "Ok" "Poll::Ready" "Ready")) @pattern
[(struct_pattern type: (_) @type (field_pattern) @whole) (field_pattern name: (_) @key pattern: (_)? @part)] @pattern

((type_identifier) @this_class (#eq? @this_class "Self"))
(scoped_identifier path: (identifier) @this_class (#eq? @this_class "Self"))
[(scoped_identifier path: [(crate) (super) (self)] @name) (scoped_type_identifier path: [(crate) (super) (self)] @name)]
[(field_expression value: (self) @this) (arguments (self) @this) (let_declaration value: (self) @this) (unary_expression (self) @this)]
(field_expression value: (_) @object field: (_) @field) @member
[(scoped_identifier path: (_) @object name: (_) @field) (scoped_type_identifier path: (_) @object name: (_) @field)] @member
(call_expression function: (_) @callee arguments: (_) @arguments) @call
(macro_invocation macro: (_) @callee) @call
[(generic_type type: (_) @object type_arguments: (_) @arguments) (generic_function function: (_) @object type_arguments: (_) @arguments)] @generic
(generic_type_with_turbofish type: (_) @object type_arguments: (_) @arguments) @generic
(index_expression . (_) @object) @index
[(struct_expression name: (_) @type) (type_cast_expression type: (_) @type)] @cast
(struct_expression name: (_) @type body: (_) @initializer)
(field_initializer field: (_) @key value: (_) @value) @entry
[(try_expression) (await_expression)] @unwrap
[(array_type element: (_) @value) (array_expression)] @list
[(tuple_type) (tuple_expression)] @tuple
[
  (reference_type type: (_) @value) (pointer_type type: (_) @value) (dynamic_type trait: (_) @value) (abstract_type trait: (_) @value)
  (reference_expression value: (_) @value) (qualified_type alias: (_) @value) (type_binding type: (_) @value) (block (_) @value .)
  (unary_expression) (parenthesized_expression) (trait_bounds) (bounded_type) (bracketed_type) (unsafe_block)
] @either
