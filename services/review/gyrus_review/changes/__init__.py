"""Everything that a commit changes, cut into the units that are judged."""

from gyrus_review.changes.loading import load_changes
from gyrus_review.changes.model import Change, ChangedFile, ChangeKind, CommitChanges, FileState
from gyrus_shared.source.diffs import Hunk, Line

__all__ = ["Change", "ChangeKind", "ChangedFile", "CommitChanges", "FileState", "Hunk", "Line", "load_changes"]
