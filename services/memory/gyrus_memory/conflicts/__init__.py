"""Finds the notes that may contradict or repeat each other, with no provider. Start at `detection.py`."""
