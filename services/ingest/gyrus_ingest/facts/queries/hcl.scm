(_ (variable_expr) . (get_attr)) @text
