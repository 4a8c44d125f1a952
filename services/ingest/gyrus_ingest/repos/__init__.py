"""Adding, checking and removing repositories, and where they may come from."""
