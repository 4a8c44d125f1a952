[(class_declaration (class_heritage (_) @base)) (class (class_heritage (_) @base))] @class
(field_definition property: (_) @target value: (_)? @value) @variable
(formal_parameters [(identifier) (object_pattern) (array_pattern)] @target @parameter)
(formal_parameters (assignment_pattern left: (_) @target right: (_) @value) @parameter)
(formal_parameters (rest_pattern) @target @rest)
