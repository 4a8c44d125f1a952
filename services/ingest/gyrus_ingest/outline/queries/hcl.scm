(body) @inside
(block . (identifier) @name . (string_lit) @name . (string_lit) @name) @block
(block . (identifier) @name . [(string_lit) (identifier)] @name) @block
(block . (identifier) @name) @block
(attribute . (identifier) @name) @key
