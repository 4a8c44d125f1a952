"""The review of a pull request, and what is said of it. Ingest talks to the forge."""
