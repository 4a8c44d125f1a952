"""The review service's own tables. A report holds its own copy of messages and diffs, so it outlives a force push."""

from enum import StrEnum
from hashlib import blake2b
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, DateTime, Integer, Table, Text
from sqlalchemy.dialects.postgresql import ARRAY, DOUBLE_PRECISION, JSONB

from gyrus_shared.tables import metadata


class ReviewStep(StrEnum):
    """What a change waits for."""

    SCREEN = "screen"
    VERDICT = "verdict"
    DONE = "done"
    FAILED = "failed"  # a resumed report tries it again


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=16).hexdigest()


def _table(name: str, *columns: Column[Any]) -> Table:
    return Table(name, metadata, Column("tenant_id", Integer), Column("repo_id", Integer), *columns)


reports = _table(
    "reports",
    Column("id", Text, primary_key=True),
    Column("range", Text),
    Column("head", Text),
    Column("pushed_ref", Text),
    Column("pull_request", JSONB(none_as_null=True)),  # messages.review.PullRequestLink
    Column("overlay_id", Text),  # it goes when the overlay does. Unless it is a pull request's, only its member sees it
    Column("basis", Text),  # ranges.basis_of
    Column("gap", Text),  # why the range may hold commits that the report lacks
    Column("warnings", JSONB),
    Column("is_checked", Boolean),  # false until its findings have been looked for
    Column("check_error", Text),  # why they could not be; a resumed report tries again
    Column("models", JSONB),  # by role
    Column("thorough", Boolean),
    Column("member_id", Integer),
    Column("key_id", Integer),  # whose monthly cap its calls count against
    Column("cap", DOUBLE_PRECISION),
    Column("reserved", DOUBLE_PRECISION),  # the most that the calls under way could cost
    Column("cost", DOUBLE_PRECISION),
    Column("calls", Integer),
    Column("input_tokens", BigInteger),
    Column("output_tokens", BigInteger),
    Column("status", Text),
    Column("problem", Text),
    Column("created_at", DateTime(timezone=True)),
    Column("finished_at", DateTime(timezone=True)),
)

report_commits = _table(
    "report_commits",
    Column("report_id", Text, primary_key=True),
    Column("commit", Text, primary_key=True),
    Column("position", Integer),  # parents come before their children
    Column("parents", ARRAY(Text)),
    Column("author", Text),
    Column("date", DateTime(timezone=True)),
    Column("message", Text),
    Column("assessed", Boolean),
    Column("basis", Text),  # what its signals rest on; null if no other report may reuse them
    Column("signals", JSONB),
    Column("signal_risk", DOUBLE_PRECISION),  # with `signal_flag`, a floor that nothing lowers
    Column("signal_flag", Boolean),
    Column("risk", DOUBLE_PRECISION),
    Column("flagged", Boolean),
    Column("verdict", Text),
    Column("error", Text),
    Column("unreconciled", Boolean),
    Column("attempts", Integer),
    Column("summary", Text),
    Column("reconcile_error", Text),
)

report_changes = _table(
    "report_changes",
    Column("report_id", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    Column("commit", Text),
    Column("change", Text),
    Column("file", Text),
    Column("old_file", Text),
    Column("symbol", Text),
    Column("def_key", Text),
    Column("line", Integer),
    Column("diff", Text),
    Column("diff_is_whole", Boolean),
    Column("opaque", Boolean),  # its new content is not in the index, so no model can read it
    Column("digest", Text),  # of its diff and the rules
    Column("signals", JSONB),
    Column("signal_risk", DOUBLE_PRECISION),
    Column("step", Text),
    Column("attempts", Integer),
    Column("reruns", Integer),
    Column("screening", JSONB(none_as_null=True)),
    Column("ruling", JSONB(none_as_null=True)),  # the writer's, before reconciling
    Column("risk", DOUBLE_PRECISION),
    Column("verdict", Text),
    Column("judged_by", Text),
    Column("reason", Text),
    Column("error", Text),
)

# A reader sees one only if the reader may see its note and its other repository.
report_findings = _table(
    "report_findings",
    Column("report_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("commit", Text),
    Column("change_id", Text),
    Column("rule", Text),
    Column("file", Text),
    Column("line", Integer),
    Column("message", Text),  # without the note's text, which is read from the note
    Column("risk", DOUBLE_PRECISION),
    Column("other_repo_id", Integer),
    Column("note_id", Text),
)

# Written before a model is called, so that a call whose reply is lost still shows what was sent.
report_exchanges = _table(
    "report_exchanges",
    Column("id", BigInteger, primary_key=True),
    Column("report_id", Text),
    Column("subject", Text),  # a change's id, or a commit
    Column("purpose", Text),
    Column("key", Text),  # an answer is reused for the same subject and key; empty once a rerun has voided it
    Column("model", Text),
    Column("shown", JSONB),
    Column("answer", JSONB(none_as_null=True)),
    Column("error", Text),
    Column("reused", Boolean),
    Column("created_at", DateTime(timezone=True)),
)

push_reviews = _table(
    "push_reviews",
    Column("terms", JSONB),
    Column("member_id", Integer),
    Column("key_id", Integer),
)

# Commits that need no report for a push: they were there before, or have had one.
pushed_commits = _table("pushed_commits", Column("commit", Text))
