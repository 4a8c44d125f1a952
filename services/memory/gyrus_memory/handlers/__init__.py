"""What members do with notes: a function for each call, from its request to its reply."""
