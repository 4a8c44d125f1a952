"""Sleep: what the memory does to its notes while nobody is asking. Start at `passes.py`."""
