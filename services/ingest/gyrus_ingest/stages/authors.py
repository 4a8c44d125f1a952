"""Commits' authors as `git log` shows them: through the .mailmap at the default branch's tip."""

import pygit2
from sqlalchemy import Connection, bindparam, select

from gyrus_ingest.git.mailmap import Mailmap, find_mailmap, read_mailmap
from gyrus_ingest.git.objects import Objects
from gyrus_shared.masking import mask
from gyrus_shared.source.decoding import decode_message
from gyrus_shared.tables.index import commits, repos


def author_of(commit: pygit2.Commit, mailmap: Mailmap) -> tuple[str, str]:
    """The name and the address, as they are stored."""
    written = commit.author.raw_name, commit.author.raw_email
    name, email = mailmap.resolve(*(decode_message(raw, commit.message_encoding) for raw in written))
    return mask(name), mask(email)


def mailmap_in_use(db: Connection, repo_id: int, objects: Objects) -> Mailmap:
    return read_mailmap(objects, db.scalar(select(repos.c.mailmap).where(repos.c.id == repo_id)))


def follow_mailmap(db: Connection, repo_id: int, objects: Objects, tip: str) -> None:
    """A changed .mailmap also renames the authors of the commits that are already stored."""
    oid = find_mailmap(objects, tip)
    change = repos.update().where(repos.c.id == repo_id, repos.c.mailmap.is_distinct_from(oid)).values(mailmap=oid)
    if not db.execute(change).rowcount:
        return
    mailmap, renamed = read_mailmap(objects, oid), []
    for row in db.execute(select(*commits.c["hash", "author", "email"]).where(commits.c.repo_id == repo_id)).all():
        if (commit := objects.commit(row.hash)) and (author := author_of(commit, mailmap)) != (row.author, row.email):
            renamed.append({"commit": row.hash, "author": author[0], "email": author[1]})
    if renamed:
        db.execute(commits.update().where(commits.c.repo_id == repo_id, commits.c.hash == bindparam("commit")), renamed)
