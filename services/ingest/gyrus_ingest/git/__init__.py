"""Reading repositories. Nothing here writes to a user's repository or runs anything in it."""
