"""Embeds passages and stores their vectors, in one space of one repository."""

from collections.abc import Collection, Mapping, Sequence
from hashlib import blake2b
from typing import Any, Self

from prometheus_client import Counter
from sqlalchemy import Column, Connection, func, select, tuple_
from sqlalchemy.dialects.postgresql import insert

from gyrus_ingest.search.vector_packs import mark_stale
from gyrus_shared.database import among, fetch_binary
from gyrus_shared.embedders.calibration import calibrate, measure
from gyrus_shared.embedders.formats import text_of
from gyrus_shared.embedders.halfvecs import matrix_of
from gyrus_shared.embedders.hosted import BACKGROUND, HostedEmbedder
from gyrus_shared.embedders.local import load_embedder
from gyrus_shared.embedders.model import Embedder, Vectors, check_dimensions
from gyrus_shared.embedders.spaces import Space
from gyrus_shared.index.passages import Passage
from gyrus_shared.index.repos import Repo
from gyrus_shared.index.roles import File
from gyrus_shared.jobs.job import Job
from gyrus_shared.messages.calls import Caller
from gyrus_shared.providers.errors import ModelUnavailable
from gyrus_shared.providers.local_only import withheld_repos
from gyrus_shared.settings import Settings
from gyrus_shared.source.pieces import DIGEST_BYTES
from gyrus_shared.tables.index import vector_spaces, vectors
from gyrus_shared.tables.search import file_versions

PASSAGES = Counter("gyrus_ingest_embedded_passages", "Passages embedded", ["embedder"])

MODEL_WAIT_SECONDS = 3
FITTED_SPACE = Space(Settings.model_fields["local_model"].default)  # other models are calibrated to it

# From any repository of the tenant.
_KNOWN = """
    SELECT wanted, halfvec_send(embedding) FROM unnest(%b::bytea[]) wanted, LATERAL (
        SELECT embedding FROM vectors WHERE content = wanted LIMIT 1
    ) found
"""


class SpaceWriter:
    def __init__(self, job: Job, repo: Repo, space: Space, embedder: Embedder) -> None:
        self._job, self._repo, self.space, self.embedder = job, repo, space, embedder
        self._progressed = False
        with job.transaction() as db:
            stored = db.scalar(select(vector_spaces.c.dimensions).filter_by(repo_id=repo.id, space=space.name))
        self._dimensions: int = stored or self._begin_space()

    @classmethod
    def open(cls, job: Job, repo: Repo, space: Space) -> Self | None:
        """None while the local model is still being downloaded."""
        if space.provider:
            return cls(job, repo, space, HostedEmbedder(space.provider, Caller(tenant_id=job.tenant_id), BACKGROUND))
        local = load_embedder(MODEL_WAIT_SECONDS, space.model)
        return cls(job, repo, space, local) if local else None

    def is_withheld(self) -> bool:
        """Whether the repository was marked local-only after this slice began."""
        return bool(self.space.provider and withheld_repos(Caller(tenant_id=self._job.tenant_id), [self._repo.name]))

    def add(self, passages: Sequence[Passage], files: Collection[File]) -> bool:
        """Embeds and stores the passages of those files.

        Returns False if a transient fault ended a slice that had made progress, as usually happens under a rate limit.
        """
        by_content: dict[bytes, list[Passage]] = {}
        for passage in passages:
            by_content.setdefault(self._content_of(passage), []).append(passage)
        with self._job.transaction() as db:
            known = dict(fetch_binary(db, _KNOWN, (list(by_content),)))
        if known:
            copies = matrix_of(b"".join(known.values()), len(known))
            self._store({content: by_content.pop(content) for content in known}, copies, files)
        if not (contents := list(by_content)):
            return True
        try:
            for batch, embeddings in self.embedder.embed_passages([by_content[each][0] for each in contents]):
                check_dimensions(self.space.model, embeddings, self._dimensions)
                self._store({content: by_content[content] for content in contents[batch]}, embeddings, files)
                PASSAGES.labels(self.space.provider.name if self.space.provider else "local").inc(len(embeddings))
        except ModelUnavailable as error:
            if error.transient and self._progressed:
                return False
            raise
        return True

    def _content_of(self, passage: Passage) -> bytes:
        """Equal for passages that the model cannot tell apart, such as those of a file that has moved."""
        read = text_of(passage) if self.space.provider else passage.wording()
        return blake2b(f"{self.space.name}\0{self._dimensions}\0{read}".encode(), digest_size=DIGEST_BYTES).digest()

    def _begin_space(self) -> int:
        if self.space == FITTED_SPACE:
            dimensions, calibration = self.embedder.embed_questions(["?"]).shape[1], None
        else:
            questions, passages = measure(self.embedder, self.space.model)
            dimensions, calibration = passages.shape[1], calibrate(questions, passages)
        row = (
            insert(vector_spaces)
            .on_conflict_do_nothing()
            .values(
                repo_id=self._repo.id,
                space=self.space.name,
                hosted=self.space.provider is not None,
                dimensions=dimensions,
                centres=calibration and calibration.centres.astype("<f4").tobytes(),
                gain=calibration and calibration.gain,
            )
        )
        with self._job.transaction() as db:
            db.execute(row)
        return int(dimensions)

    def _store(self, by_content: Mapping[bytes, list[Passage]], embeddings: Vectors, files: Collection[File]) -> None:
        rows = [
            {
                "passage": passage.digest(),
                "path": passage.path,
                "def_key": passage.piece.def_key(passage.path),
                "sketch": passage.sketch(),
                "content": content,
                "embedding": embedding,
            }
            for (content, passages), embedding in zip(by_content.items(), embeddings, strict=True)
            for passage in passages
        ]
        repo_id = self._repo.id
        with self._job.transaction() as db:
            # The count comes first: its lock makes workers that share a backlog take turns.
            counted = vector_spaces.update().filter_by(repo_id=repo_id, space=self.space.name)
            db.execute(counted.values(vectors=vector_spaces.c.vectors + len(rows)))
            db.execute(insert(vectors).values(repo_id=repo_id, space=self.space.name).on_conflict_do_nothing(), rows)
            mark_stale(db, repo_id, self.space.name, tuple_(*file_versions.c["path", "blob"]).in_(files))
        self._progressed = True


def with_vectors(db: Connection, repo_id: int, space: Space, column: Column[Any], names: Collection[Any]) -> set[Any]:
    """Those of `names`, which are values of a column of `vectors`, that the space has."""
    return set(db.scalars(select(column).filter_by(repo_id=repo_id, space=space.name).where(among(column, names))))


def mark_complete(db: Connection, repo: Repo, space: Space) -> None:
    complete = vector_spaces.update().values(tip=repo.tip, completed_at=func.now())
    db.execute(complete.filter_by(repo_id=repo.id, space=space.name))
