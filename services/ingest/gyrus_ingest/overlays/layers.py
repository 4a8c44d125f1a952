"""An overlay's segment. After a save only that file is analysed: the rest is copied from the last overlay's."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from gyrus_ingest.blobs.parser_pool import parse_all
from gyrus_ingest.overlays.blobs import PARSER
from gyrus_ingest.search.analysis import AnalysisTask, Unanalysed
from gyrus_shared.index.documents import load_blobs, load_documents
from gyrus_shared.index.overlays import IS_USABLE, find_overlay
from gyrus_shared.index.repos import Repo
from gyrus_shared.search.arrays import Mask
from gyrus_shared.search.packs import PackGone, open_pack
from gyrus_shared.search.segment import FileInfo, Segment
from gyrus_shared.source.roles import Surroundings
from gyrus_shared.tables.overlays import overlays

TASK_FILES = 50  # few, since another member's save may have to wait for one task


class Wanted(NamedTuple):
    blob: str
    surroundings: Surroundings


class OverlayPlan(NamedTuple):
    reused: list[tuple[Segment, Mask]]
    files: list[Unanalysed]


def plan_layer(db: Connection, repo: Repo, wanted: Mapping[str, Wanted]) -> OverlayPlan:
    reused = _reusable(db, repo, wanted)
    done = {segment.path_list[row] for segment, kept in reused for row in np.flatnonzero(kept).tolist()}
    left = {path: each.blob for path, each in wanted.items() if path not in done}
    documents = {document.path: document for document in load_documents(db, repo.id, left.items())}
    stored, files = load_blobs(db, repo.id, set(left.values())), []
    for path, key in left.items():
        info = FileInfo(key, stored[key].language, stored[key].reason)
        files.append(Unanalysed(path, info, wanted[path].surroundings, documents.get(path)))
    return OverlayPlan(reused, files)


def layer_from(plan: OverlayPlan) -> Segment:
    starts = range(0, len(plan.files) or 1, TASK_FILES)
    fresh: Sequence[Segment] = [
        part for start in starts for part in parse_all([AnalysisTask(plan.files[start : start + TASK_FILES], PARSER)])
    ]
    parts = [*plan.reused, *((segment, np.ones(len(segment.files), np.bool_)) for segment in fresh)]
    return Segment.merged([segment for segment, _ in parts], [kept for _, kept in parts])


def _reusable(db: Connection, repo: Repo, wanted: Mapping[str, Wanted]) -> list[tuple[Segment, Mask]]:
    query = select(overlays.c.id, overlays.c.surroundings).filter_by(repo_id=repo.id).where(IS_USABLE)
    if last := db.execute(query.order_by(overlays.c.used_at.desc()).limit(1)).first():
        with suppress(PackGone):
            segment = open_pack(db, repo, find_overlay(db, repo, last.id).pack, Segment)
            current = {path: (each.blob, each.surroundings.digest()) for path, each in wanted.items()}
            held = enumerate(segment.path_list)
            kept = [current.get(path) == (segment.info(row).blob, last.surroundings[path]) for row, path in held]
            return [(segment, np.array(kept, np.bool_))]
    return []
