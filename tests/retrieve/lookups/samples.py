"""Source text for the tests of history and commits."""


def function(name, value=1):
    summing = "    kept = [row for row in rows if row.is_ready]\n    total = sum(kept)\n"
    return f"def {name}(rows):\n{summing}    return total * {value}\n"


OTHER = "def other():\n    return 'stays here, so that the file is not taken for renamed'\n\n\n"
