[(document) (block_node) (block_mapping)] @inside
(block_mapping_pair key: (_) @name value: (block_node) @body) @key
(block_mapping_pair key: (_) @name) @key
