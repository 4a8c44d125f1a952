"""Works out what a commit changed: deltas of files, then rewrites of pieces, then named changes."""
