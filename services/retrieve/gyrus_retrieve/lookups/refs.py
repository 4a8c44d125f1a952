"""A repository's branches and tags."""

import re
from collections import Counter

from sqlalchemy import select

from gyrus_retrieve.context import looking_at, page
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.lookups import Ref, Refs, RefsRequest
from gyrus_shared.tables import index as tables

_PREFIX = re.compile("^refs/(heads|tags|remotes)/")


def refs(caller: Caller, request: RefsRequest) -> Refs:
    ref, commit = tables.refs.c, tables.commits.c
    with looking_at(caller, request.repo, None) as context:
        rows = context.db.execute(
            select(ref.name, ref.commit, commit.committed_at)
            .join(tables.commits, (commit.repo_id == ref.repo_id) & (commit.hash == ref.commit))
            .where(ref.repo_id == context.repo.id)
            .order_by((ref.commit == context.commit).desc(), commit.rank.desc(), ref.name)
        ).all()
    shorts = {row.name: _PREFIX.sub("", row.name) for row in rows}
    namesakes, wanted = Counter(shorts.values()), (request.search or "").casefold()
    found = [
        Ref(
            name=short if namesakes[short] == 1 else row.name,
            kind="tag" if row.name.startswith("refs/tags/") else "branch",
            commit=row.commit,
            date=row.committed_at.isoformat(),
        )
        for row in rows
        if row.name != (short := shorts[row.name]) and not short.endswith("/HEAD") and wanted in short.casefold()
    ]
    return Refs(**context.reply(), refs=list(page(found, request.offset, request.limit)), total=len(found))
