"""Which repositories a question is likely to be about, from their summaries and without loading any."""
