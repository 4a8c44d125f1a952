(object) @inside
(pair key: (_) @name value: (object) @body) @key
(pair key: (_) @name) @key
