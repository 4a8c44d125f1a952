"""Repositories, and what indexing stores of them."""

from typing import Any

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, LargeBinary, SmallInteger, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, DOUBLE_PRECISION, JSONB

from gyrus_shared.tables import metadata


def repo_table(name: str, *columns: Column[Any]) -> Table:
    """A table of one repository's rows. Postgres fills in `tenant_id` and filters on it."""
    return Table(name, metadata, Column("tenant_id", Integer), Column("repo_id", Integer, primary_key=True), *columns)


repos = Table(
    "repos",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("tenant_id", Integer),
    Column("name", Text),
    Column("source", Text),  # a path or a URL
    Column("pool", Text),
    Column("scope", JSONB),  # messages.repos.Scope: what the last index request asked for
    Column("recipe", Text),  # the index format and globs that the stored rows were made with
    Column("default_branch", Text),
    Column("tip", Text),
    Column("generation", Integer),  # rises when stored rows are replaced or removed; caches are keyed by it
    Column("formats", Text),  # of the index and of segments, in the release that last finished its tip's job
    Column("is_rebuilding", Boolean),
    Column("heads", ARRAY(Text)),  # the commits that people work on
    Column("versions_numbered", Integer),  # the last number given to a file version
    Column("created_at", DateTime(timezone=True)),
    Column("root", Text),  # the oldest commit that git has on the first-parent line of `tip`
    Column("organisation_id", Integer),
    Column("adopted", Boolean),  # it was added by hand before its organisation listed it
    Column("forge_id", BigInteger),  # which outlasts a rename
    Column("listed", JSONB(none_as_null=True)),  # what its organisation's last listing said of it
    Column("upstream", Text),  # messages.repos.Upstream
    Column("refs_digest", Text),  # of the refs that the tip job has seen, or has been asked to see
    Column("fetched_at", DateTime(timezone=True)),
    Column("checked_at", DateTime(timezone=True)),
    Column("check_error", Text),
    Column("check_due_at", DateTime(timezone=True)),  # until when it counts as current. Its poll may come later
    Column("summary_of", Text),  # the state of its index that tables.summaries describes
    Column("mailmap", Text),  # the git object of the .mailmap that its commits' authors follow
)

# What is kept of a removed repository while it has notes or was local-only. Its notes keep its id, and so do the keys
# that were granted it, which is why the notes keep exactly their readers.
removed_repos = Table(
    "removed_repos",
    metadata,
    Column("id", Integer, primary_key=True),  # that it had in `repos`
    Column("tenant_id", Integer),
    Column("name", Text),
    Column("source", Text),
    Column("forge_id", BigInteger),
    Column("root", Text),
    Column("tip", Text),
    Column("local_only", Boolean),
    Column("removed_at", DateTime(timezone=True)),
    Column("holder_id", Integer),  # the repository, indexed or removed, that its notes belong to now; at first itself
    Column("shared_with", ARRAY(Integer)),  # later repositories whose grants open its notes too
)

refs = repo_table("refs", Column("name", Text, primary_key=True), Column("commit", Text))

commits = repo_table(
    "commits",
    Column("hash", Text, primary_key=True),
    Column("parents", ARRAY(Text)),
    Column("author", Text),
    Column("email", Text),
    Column("authored_at", DateTime(timezone=True)),
    Column("committed_at", DateTime(timezone=True)),
    Column("message", Text),
    Column("rank", BigInteger),  # the commit's time, raised where needed to lie above every parent's rank
    Column("mainline", Boolean),  # on the default branch's first-parent line
    Column("is_placed", Boolean),  # false while the last two are provisional
    Column("state", Text),  # index.commits.CommitState
    Column("sequence", BigInteger),  # rises in the order in which commits are indexed
    Column("redo", Boolean),  # its rows answer until a rebuild has replaced them
    Column("headroom", Integer),  # how many more changes may follow on its line before a new manifest is due
)

# Every file of a commit, as {path: blob key}. Commits without one replay changes from the nearest that has.
manifests = repo_table("manifests", Column("commit", Text, primary_key=True), Column("files", JSONB))

blobs = repo_table(
    "blobs",
    Column("key", Text, primary_key=True),  # "<git object id>:<how its path says to read it>"
    Column("size", BigInteger),
    Column("language", Text),
    Column("reason", Text),  # why it is stored whole or skipped; null when split by symbol
    Column("entropy", DOUBLE_PRECISION),  # of a binary, in bits per byte
    Column("format", SmallInteger),  # the index format that it was read with
    Column("layout", LargeBinary),  # its pieces' digests, end to end; null when skipped
)

pieces = repo_table(
    "pieces",
    Column("digest", LargeBinary, primary_key=True),
    Column("text", Text),
    Column("symbol", Text),
    Column("kind", Text),
    Column("ordinal", Integer),
    Column("condition", Text),
    Column("depth", SmallInteger),
    Column("head", Boolean),
)

# What a commit changes against its first parent. A rename is one row, under the new path.
file_changes = repo_table(
    "file_changes",
    Column("commit", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("change", Text),  # index.changes.FileChangeKind
    Column("blob", Text),
    Column("mode", Integer),
    Column("old_path", Text),
    Column("old_blob", Text),
    Column("old_mode", Integer),
    Column("own", Boolean),  # false where a merge only brings in what its other parents did
)

# A row per version of a symbol, at the commit that wrote it. A merge has rows only for what it adds itself.
symbol_changes = repo_table(
    "symbol_changes",
    Column("commit", Text, primary_key=True),
    Column("def_key", Text, primary_key=True),
    Column("change", Text, primary_key=True),  # index.changes.SymbolChangeKind
    Column("edited", Boolean),  # false where only its place changed
    Column("path", Text),
    Column("symbol", Text),
    Column("kind", Text),
    Column("blob", Text),  # the file version that holds it; null once deleted
    Column("old_blob", Text),  # the file version that held it before
    Column("old_key", Text),  # the three old_ names are set only where the key changed
    Column("old_path", Text),
    Column("old_symbol", Text),
)

vector_spaces = repo_table(
    "vector_spaces",
    Column("space", Text, primary_key=True),
    Column("hosted", Boolean),
    Column("dimensions", Integer),
    Column("centres", LargeBinary),  # with `gain`, an embedders.calibration.Calibration; null where none is needed
    Column("gain", DOUBLE_PRECISION),
    Column("tip", Text),  # the last tip that it held in full
    Column("completed_at", DateTime(timezone=True)),
    Column("vectors", Integer),  # how many have ever been added
)

vectors = repo_table(
    "vectors",
    Column("space", Text, primary_key=True),  # the model and passage format: vectors compare only within one
    Column("passage", LargeBinary, primary_key=True),
    Column("path", Text),
    Column("def_key", Text),  # with `sketch`, lets another version of the symbol borrow this vector
    Column("sketch", BigInteger),  # index.passages.Passage.sketch
    Column("content", LargeBinary),  # a digest of the space and of what the model read
    Column("embedding", HALFVEC()),
)

embedded_files = repo_table(
    "embedded_files",
    Column("space", Text, primary_key=True),
    Column("path", Text, primary_key=True),
    Column("blob", Text, primary_key=True),
    Column("whole", Boolean),  # false where only the symbols that had no vector at all were embedded
)
