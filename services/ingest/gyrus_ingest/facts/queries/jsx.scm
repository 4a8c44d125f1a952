(jsx_opening_element name: (_) @callee (#match? @callee "^[A-Z]|\\.")) @call
(jsx_self_closing_element name: (_) @callee (#match? @callee "^[A-Z]|\\.")) @call
(jsx_opening_element name: (identifier) @label (#match? @label "^[a-z]"))
(jsx_self_closing_element name: (identifier) @label (#match? @label "^[a-z]"))
(jsx_closing_element name: [(identifier) (member_expression)] @label)
