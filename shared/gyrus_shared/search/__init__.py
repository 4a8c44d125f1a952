"""The search index, which ingest builds and retrieve reads, and the tokeniser and BM25 that every search uses."""
