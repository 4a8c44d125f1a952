"""Which of a checkout's commits the index can answer at."""

from sqlalchemy import select

from gyrus_shared.database import among, transaction
from gyrus_shared.index.commits import SEARCHABLE
from gyrus_shared.index.repos import find_repo
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.repos import KnownCommits, KnownCommitsRequest
from gyrus_shared.tables.index import commits


def known_commits(caller: Caller, request: KnownCommitsRequest) -> KnownCommits:
    with transaction(caller, read_only=True) as db:
        repo = find_repo(db, request.repo)
        query = select(commits.c.hash).where(commits.c.repo_id == repo.id, among(commits.c.hash, request.commits))
        known = set(db.scalars(query.where(SEARCHABLE)))
    return KnownCommits(commits=[commit for commit in request.commits if commit in known])
