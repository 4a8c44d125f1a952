"""Stores the words at a repository's tip, by which a question to very many repositories chooses among them."""

import math
import threading
from collections import Counter

from sqlalchemy import ColumnElement, Connection, func, select

from gyrus_ingest.bulk import insert_rows
from gyrus_shared.database import among, transaction
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.documents import load_documents
from gyrus_shared.index.vocabulary import terms_of, weight_of
from gyrus_shared.messages.retrieve import MAX_REPOS
from gyrus_shared.source.words import identifiers_in
from gyrus_shared.tables.index import repos, vocabulary

MAX_FILES = 5000  # of more, an even sample is read
MAX_TERMS = 50_000
FILES_AT_ONCE = 200

_STATE = func.concat(repos.c.generation, " ", repos.c.tip)
_one_at_a_time = threading.Lock()  # many polls run side by side, and this is all CPU


def is_outdated() -> ColumnElement[bool]:
    """A condition on a query of `repos`."""
    is_needed = select(func.count()).select_from(repos).correlate(None).scalar_subquery() > MAX_REPOS
    return repos.c.tip.is_not(None) & repos.c.vocabulary_of.is_distinct_from(_STATE) & is_needed


def update_vocabulary(tenant_id: int, repo_id: int) -> None:
    """Does nothing if it is current, or if the tenant has so few repositories that a question searches them all."""
    row = (repos.c.id == repo_id, repos.c.tip.is_not(None), repos.c.vocabulary_of.is_distinct_from(_STATE))
    with transaction(tenant_id) as db:
        if not db.scalar(select(is_outdated()).where(*row)):
            return
    with _one_at_a_time:
        with transaction(tenant_id, read_only=True) as db:
            if not (due := db.execute(select(repos.c.tip, _STATE.label("state")).where(*row)).first()):
                return
            weights = _weights(db, repo_id, due.tip)
        with transaction(tenant_id) as db:
            if db.execute(repos.update().where(*row, due.state == _STATE).values(vocabulary_of=due.state)).rowcount:
                _store(db, repo_id, weights)


def _weights(db: Connection, repo_id: int, tip: str) -> dict[str, int]:
    files = list(manifest_at(db, repo_id, tip).items())
    files = files[:: math.ceil(len(files) / MAX_FILES) or 1]
    holders = Counter[str]()
    for start in range(0, len(files), FILES_AT_ONCE):
        for document in load_documents(db, repo_id, files[start : start + FILES_AT_ONCE]):
            defined = identifiers_in(" ".join(piece.symbol for piece in document.pieces))
            holders.update(terms_of(f"{document.path} {document.text}", defined))
    kept = sorted(holders, key=lambda term: (-holders[term], term))[:MAX_TERMS]
    return {term: weight_of(holders[term], len(files)) for term in kept}


def _store(db: Connection, repo_id: int, weights: dict[str, int]) -> None:
    its_own = vocabulary.c.repo_id == repo_id
    stored = dict(db.execute(select(vocabulary.c.term, vocabulary.c.weight).where(its_own)).all())
    outdated = (term for term, weight in stored.items() if weights.get(term) != weight)
    db.execute(vocabulary.delete().where(its_own, among(vocabulary.c.term, outdated)))
    insert_rows(db, vocabulary, repo_id, ("term", "weight"), weights.items() - stored.items())
