[(table . (_) @name) (table_array_element . (_) @name)] @key @body
(pair . (_) @name) @key
