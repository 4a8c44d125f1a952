"""A space is the vectors of one model, which compare only with each other. A repository can have several."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row, bindparam, select

from gyrus_shared.database import prepared
from gyrus_shared.embedders.calibration import Calibration
from gyrus_shared.index.passages import PASSAGE_FORMAT
from gyrus_shared.providers import Provider, provider
from gyrus_shared.settings import settings
from gyrus_shared.tables.index import vector_spaces

_STORED = prepared(select(vector_spaces).where(vector_spaces.c.repo_id == bindparam("repo")))


@dataclass(frozen=True)
class Space:
    model: str
    provider: Provider | None = None  # None for a local model

    @property
    def name(self) -> str:
        return f"{f'{self.provider.name}:' if self.provider else ''}{self.model}#{PASSAGE_FORMAT}"


@dataclass(frozen=True)
class StoredSpace:
    space: Space
    dimensions: int
    calibration: Calibration | None
    tip: str | None  # the last tip that it held in full
    completed_at: datetime | None
    vectors: int  # how many have ever been added


def wanted_space(*, local_only: bool) -> Space:
    """The one that the settings name."""
    hosted = None if local_only else provider("embedder")
    return Space(hosted.model, hosted) if hosted else Space(settings().local_model)


def usable_spaces(db: Connection, repo_id: int, wanted: Space) -> list[StoredSpace]:
    """A local model can always be run, but a provider is called only while the settings name it."""
    found = []
    for row in db.execute(_STORED, {"repo": repo_id}):
        space = wanted if row.hosted else Space(row.space.rpartition("#")[0])
        if space.name == row.space:
            found.append(
                StoredSpace(space, row.dimensions, calibration_of(row), row.tip, row.completed_at, row.vectors)
            )
    return found


def calibration_of(row: Row[Any]) -> Calibration | None:
    """The calibration in a row of `vector_spaces`."""
    return Calibration(np.frombuffer(row.centres, "<f4").reshape(2, -1), row.gain) if row.centres else None


def best_first(spaces: list[StoredSpace], wanted: Space) -> list[StoredSpace]:
    """Orders spaces by how up to date they are, with the wanted one first among equals."""
    completed = {each.completed_at: each.tip for each in spaces if each.completed_at}
    newest_tip = completed[max(completed)] if completed else None

    def merit(each: StoredSpace) -> tuple[bool, bool, bool, float]:
        when = each.completed_at.timestamp() if each.completed_at else 0
        return each.tip == newest_tip, each.tip is not None, each.space == wanted, when

    return sorted(spaces, key=merit, reverse=True)
