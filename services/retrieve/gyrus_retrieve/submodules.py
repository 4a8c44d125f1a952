"""Finds the indexed repositories that hold a commit's submodules."""

from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from gyrus_retrieve.caches import WorkerCache, key_for
from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.index.loading import Snapshot
from gyrus_shared.database import among
from gyrus_shared.index.commits import SEARCHABLE
from gyrus_shared.index.repos import Repo, list_repos
from gyrus_shared.tables.index import commits, repos

_pins = WorkerCache[dict[str, str]]("pins", 100_000, lambda pins: len(pins) + 1)


class Submodule(NamedTuple):
    repo: Repo
    commit: str


def pins_of(snapshot: Snapshot, corpus: Corpus) -> dict[str, str]:
    """Each submodule's commit, by its path."""

    def read() -> dict[str, str]:
        skipped = (
            (corpus.paths[file], corpus.info(file)) for file in np.flatnonzero(~corpus.files["is_text"]).tolist()
        )
        return {path: info.blob.partition(":")[0] for path, info in skipped if info.reason == "submodule"}

    return _pins.get_or_make(key_for(snapshot.repo, snapshot.id), read)


def find_submodules(db: Connection, pins: dict[str, str]) -> dict[str, Submodule]:
    """Among the repositories that the caller sees. A hash names its files in any of them, so no URL is compared."""
    if not pins:
        return {}
    visible = select(repos.c.id).where(repos.c.tip.is_not(None))
    holding = select(commits.c.hash, commits.c.repo_id).where(
        commits.c.repo_id.in_(visible), among(commits.c.hash, set(pins.values())), SEARCHABLE
    )
    holders = dict(db.execute(holding.order_by(commits.c.repo_id.desc())).all())  # the oldest wins
    by_id = {repo.id: repo for repo in list_repos(db, among(repos.c.id, set(holders.values())))}
    return {path: Submodule(by_id[holders[pin]], pin) for path, pin in pins.items() if holders.get(pin) in by_id}
