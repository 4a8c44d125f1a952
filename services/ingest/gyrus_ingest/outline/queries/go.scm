(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list
    (parameter_declaration
      type: [
        (type_identifier) @name
        (generic_type type: (_) @name)
        (pointer_type [(type_identifier) @name (generic_type type: (_) @name)])
      ]))
  name: (_) @name) @method

[(type_declaration) (const_declaration) (var_declaration) (var_spec_list)] @inside
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type) @body) @interface
(method_elem name: (_) @name) @prototype
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type
(const_spec . name: (identifier) @name (#not-eq? @name "_")) @constant
(var_spec . name: (identifier) @name (#not-eq? @name "_")) @variable
