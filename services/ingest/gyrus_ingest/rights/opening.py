"""What the two jobs share: their transactions, and their way to the forge."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import structlog
from prometheus_client import Counter
from sqlalchemy import Connection

from gyrus_ingest.forges.access import access_to
from gyrus_ingest.rights.asking import PacedClient
from gyrus_ingest.rights.gitea import GiteaReaders
from gyrus_ingest.rights.github import GitHubReaders
from gyrus_ingest.rights.gitlab import GitLabReaders
from gyrus_ingest.rights.readers import Readers
from gyrus_shared.errors import GyrusError
from gyrus_shared.forges.organisations import list_organisations
from gyrus_shared.forges.rights import lock_rights
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.messages.organisations import ForgeKind
from gyrus_shared.tables.forges import organisations
from gyrus_shared.tables.rights import forge_rights

log = structlog.get_logger()

READINGS = Counter("gyrus_ingest_rights_readings", "Readings of who may read on a forge", ["kind", "outcome"])

READ_INTERVAL = timedelta(minutes=10)

READERS: dict[ForgeKind, type[Readers]] = {"github": GitHubReaders, "gitlab": GitLabReaders, "gitea": GiteaReaders}


@contextmanager
def rights_transaction(job: Job) -> Iterator[Connection]:
    """Switching rights off takes the same lock and deletes the job, so nothing is written after that."""
    with job.transaction() as db:
        if not lock_rights(db, forge_rights.c.organisation_id == int(job.key)):
            raise LeaseLost
        yield db


def readers_for(job: Job, db: Connection) -> Readers:
    def wait(seconds: float) -> None:
        if job.lost.wait(seconds):
            raise LeaseLost

    [organisation] = list_organisations(db, organisations.c.id == int(job.key))
    return READERS[organisation.forge](PacedClient(access_to(db, organisation), job.kind, wait))


def report_failure(job: Job, error: GyrusError) -> str:
    READINGS.labels(job.kind, "failed").inc()
    log.warning("rights not read", organisation_id=job.key, cause=str(error))
    return str(error)
