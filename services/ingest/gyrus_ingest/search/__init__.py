"""Builds the search index from the stored pieces, and keeps it small.

analysis      file versions become a segment, in a parser process
versions      analyses the file versions that no segment has, and stores them
snapshots     says which versions a commit holds
vector_packs  lays out a segment's vectors for scanning
compaction    merges small segments, and drops what no snapshot uses
"""
