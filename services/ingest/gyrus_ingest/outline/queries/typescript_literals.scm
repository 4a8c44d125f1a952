[(as_expression . (_) @through) (satisfies_expression . (_) @through)]
