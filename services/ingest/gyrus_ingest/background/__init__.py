"""Work that nobody waits for: jobs, their runner, and what is done by the clock."""
