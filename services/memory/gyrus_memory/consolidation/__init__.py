"""Background passes that fade, merge and summarise notes. Start at `passes.py`."""
