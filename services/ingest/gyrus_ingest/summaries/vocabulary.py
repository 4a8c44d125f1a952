"""The terms at a repository's tip, each with how much the repository is about it."""

import math

import numpy as np
from sqlalchemy import Connection, select

from gyrus_ingest.bulk import insert_rows
from gyrus_shared.database import among
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.arrays import Indexes, Mask
from gyrus_shared.search.bm25 import best_in_order, gains
from gyrus_shared.search.packs import open_pack
from gyrus_shared.search.postings import Hashes
from gyrus_shared.search.segment import Segment
from gyrus_shared.search.snapshots import VersionSet, list_segments
from gyrus_shared.search.summaries import FULL_WEIGHT
from gyrus_shared.tables.summaries import vocabulary

MAX_TERMS = 50_000  # those that most files hold


def weigh_terms(db: Connection, repo: Repo, tip: VersionSet) -> dict[int, int]:
    """Weighs terms as BM25 would if the repository were one text, counting each term once for each file."""
    counted = [
        count_holders(open_pack(db, repo, stored.pack, Segment), live)
        for stored in list_segments(db, repo.id)
        if (live := tip.holds(stored.versions)).any()
    ]
    if not counted:
        return {}
    terms, places = np.unique(np.concatenate([terms for terms, _ in counted]), return_inverse=True)
    holders = np.bincount(places, np.concatenate([holders for _, holders in counted])).astype(np.float32)
    kept = best_in_order(holders, MAX_TERMS)
    # A large repository holds nearly every word somewhere, so it takes more of its files to count as much.
    damping = np.array([math.sqrt(len(tip.numbers())) / 4], np.float32)
    weights = np.ceil(gains(np.array([FULL_WEIGHT], np.float32), holders[kept], damping)).astype(int)
    return dict(zip(terms[kept].tolist(), weights.tolist(), strict=True))


def count_holders(segment: Segment, live: Mask) -> tuple[Hashes, Indexes]:
    """The terms of the live files, and how many of those files hold each."""
    postings = segment.terms
    if not len(postings.terms):
        return postings.terms, np.zeros(0, np.intp)
    files = segment.passages.spread(np.arange(len(live), dtype=np.int32))[postings.texts]
    # A term's passages are in order, so those of one file are neighbours.
    is_first = np.diff(files, prepend=np.int32(-1)) != 0
    is_first[postings.starts[:-1]] = True
    holders = np.add.reduceat(is_first & live[files], postings.starts[:-1].astype(np.intp), dtype=np.intp)
    return postings.terms[holders > 0], holders[holders > 0]


def store_vocabulary(db: Connection, repo_id: int, weights: dict[int, int]) -> None:
    """Writes only what differs."""
    its_own = vocabulary.c.repo_id == repo_id
    stored = dict(db.execute(select(vocabulary.c.term, vocabulary.c.weight).where(its_own)).all())
    outdated = (term for term, weight in stored.items() if weights.get(term) != weight)
    db.execute(vocabulary.delete().where(its_own, among(vocabulary.c.term, outdated)))
    insert_rows(db, vocabulary, repo_id, ("term", "weight"), sorted(weights.items() - stored.items()))
