"""Which commit last really changed each line, worked out from the stored file versions. Start at `tracing.py`."""
