"""The writer service: evidence becomes a cited answer, in one streamed call to a chat model."""
