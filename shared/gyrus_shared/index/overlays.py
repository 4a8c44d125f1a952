"""An overlay: one member's uncommitted files and unpushed commits, over a commit that the index has."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from hashlib import blake2b

from sqlalchemy import Connection, bindparam, func, select

from gyrus_shared.errors import NotFound
from gyrus_shared.index.changes import FileChange, SymbolChange
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.overlays import OverlayRequest
from gyrus_shared.overlay_terms import LIFE_HOURS, PREFIX
from gyrus_shared.search.packs import Pack
from gyrus_shared.search.segment import SEGMENT_FORMAT
from gyrus_shared.tables.overlays import overlays
from gyrus_shared.tables.search import packs

LIFE = timedelta(hours=LIFE_HOURS)
NOT_COMMITTED = "Not committed yet"  # in place of an author, as in git
IS_USABLE = (overlays.c.used_at > func.now() - LIFE) & (overlays.c.format == SEGMENT_FORMAT)

_PACK_SIZE = select(packs.c.size).where(packs.c.repo_id == overlays.c.repo_id, packs.c.id == overlays.c.pack)
_BY_ID = select(
    *overlays.c["id", "commit", "pack", "files", "message", "warnings", "created_at"],
    _PACK_SIZE.scalar_subquery().label("size"),
).where(overlays.c.repo_id == bindparam("repo"), overlays.c.id == bindparam("overlay"), IS_USABLE)


@dataclass(frozen=True, eq=False)
class Overlay:
    id: str
    commit: str  # the commit that it lies on
    pack: Pack  # a segment of the files that it changes, and of those whose roles they change
    files: list[FileChange]
    message: str  # of the unpushed commits in it
    warnings: list[str]  # what was left out of it
    created_at: datetime

    @property
    def revision(self) -> str:
        return PREFIX + self.id

    @cached_property
    def paths(self) -> frozenset[str]:
        """The paths at which it differs from its commit."""
        return frozenset(path for file in self.files for path in (file.path, file.old_path) if path)


def find_overlay(db: Connection, repo: Repo, revision: str) -> Overlay:
    """Another member's overlay gives the same error as one that does not exist."""
    row = db.execute(_BY_ID, {"repo": repo.id, "overlay": revision.strip().removeprefix(PREFIX)}).first()
    if row is None:
        raise NotFound(f"Unknown revision {revision!r} in {repo.name}. An overlay is one member's, and expires.")
    files = [FileChange(*file) for file in row.files]
    return Overlay(row.id, row.commit, Pack(row.pack, row.size), files, row.message, row.warnings, row.created_at)


def symbol_changes_in(db: Connection, repo: Repo, overlay: Overlay) -> list[SymbolChange]:
    """The overlay's changes to symbols, as a commit of the same files would record them."""
    stored = db.scalar(select(overlays.c.symbols).filter_by(repo_id=repo.id, id=overlay.id))
    return [SymbolChange(*change) for change in stored or ()]


def digest_of(repo: Repo, request: OverlayRequest) -> str:
    """A digest that is equal for requests that would make the same overlay."""
    asked = request.model_dump_json(exclude={"repo": True, "files": {"__all__": {"text"}}})
    state = repo.generation, repo.recipe, repo.scope.include, repo.scope.exclude
    return blake2b(f"{state}{asked}".encode(), digest_size=16).hexdigest()


def renew_overlay(db: Connection, repo: Repo, request: OverlayRequest) -> str | None:
    """The revision of the caller's overlay of just these files, if there is one. Its life starts again."""
    same = overlays.update().filter_by(repo_id=repo.id, digest=digest_of(repo, request)).where(IS_USABLE)
    found = db.scalars(same.values(used_at=func.now()).returning(overlays.c.id)).first()
    return PREFIX + found if found else None
