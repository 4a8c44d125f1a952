"""Notes and their anchors. The memory service writes them; retrieve reads them, so it never waits for that service."""

from pgvector.sqlalchemy import HALFVEC
from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, DOUBLE_PRECISION, JSONB, TSVECTOR

from gyrus_shared.messages.notes import RETIRED
from gyrus_shared.tables import metadata

# A note's text, scope and audience never change, except by masking: a correction is a new note.
notes = Table(
    "notes",
    metadata,
    Column("tenant_id", Integer),
    Column("id", Text, primary_key=True),
    Column("arrival", BigInteger),  # the order in which notes became ready to be compared with others
    Column("version", BigInteger),  # memory_states.version when the row last changed; set by a trigger
    Column("scope", Text),
    Column("visibility", Text),  # messages.notes.Visibility
    Column("repo_id", Integer),  # in `repos` or in `removed_repos`
    Column("member_id", Integer),
    Column("author", Text),
    Column("source", Text),
    Column("key", Text),
    Column("text", Text),
    Column("tags", ARRAY(Text)),
    Column("created_at", DateTime(timezone=True)),
    Column("commit", Text),  # of its repository: the one that it was written at
    Column("anchored", Boolean),  # false until the symbols that its text names have been looked up
    Column("stale", Boolean),  # at its repository's tip
    Column("tier", Text),  # messages.notes.Tier
    Column("importance", DOUBLE_PRECISION),
    Column("boost", DOUBLE_PRECISION),  # importance earned by being of use to other members
    Column("pinned", Boolean),
    Column("uses", Integer),
    Column("readers", ARRAY(Integer)),  # the first few of those other members
    Column("used_at", DateTime(timezone=True)),
    Column("last_recall", Text),  # so that a recall that is sent twice reinforces once
    Column("due_at", DateTime(timezone=True)),  # when consolidation next has something to do to it
    Column("archived_as", Text),  # messages.notes.ArchivedAs; null outside the archive
    Column("replaced_by", Text),  # its correction, or the merge that holds it
    Column("corrects", Text),
    Column("is_merge", Boolean),
    Column("kept_apart", Boolean),  # a merge of it was undone
    Column("history", JSONB),  # a list of messages.notes.Event
    Column("model", Text),  # the one that made `embedding`; both are null until it has
    Column("embedding", HALFVEC()),
    Column("words", TSVECTOR),
    Column("original", JSONB),  # its text, tags and source before an upgrade masked them; only for its author
)

anchors = Table(
    "anchors",
    metadata,
    Column("tenant_id", Integer),
    Column("note_id", Text, primary_key=True),
    Column("def_key", Text, primary_key=True),  # with `path` and `symbol`: as they were when the note was written
    Column("repo_id", Integer),  # the note's own, or the holder of a removed one
    Column("path", Text),
    Column("symbol", Text),  # empty for a whole file
    Column("explicit", Boolean),  # false if it was found in the note's text
    Column("versions", JSONB),  # a list of messages.anchors.Version: as written, then each confirmation
    Column("standing", JSONB),  # messages.anchors.Standing at the tip
)

anchor_checks = Table(
    "anchor_checks",
    metadata,
    Column("tenant_id", Integer),
    Column("repo_id", Integer, primary_key=True),
    Column("state", Text),  # of the index, when the anchors' standings were last brought up to date
)

# Each pair has two rows, one from either side. Only those who see both notes see them.
note_conflicts = Table(
    "note_conflicts",
    metadata,
    Column("tenant_id", Integer),
    Column("note_id", Text, primary_key=True),
    Column("other_id", Text, primary_key=True),
    Column("kind", Text),  # messages.notes.ConflictKind
    Column("settled", Boolean),  # someone has said that both hold
)

CURRENT = notes.c.archived_as.is_(None) | notes.c.archived_as.not_in(RETIRED)  # still offered as true
CURRENT_SQL = f"coalesce(archived_as NOT IN {tuple(map(str, RETIRED))}, true)"
