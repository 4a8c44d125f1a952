"""The ingest service: what it answers, and what it runs in the background."""

from collections.abc import Callable
from typing import Any

from gyrus_ingest.background import polling, runner
from gyrus_ingest.background.resuming import resume_embedding
from gyrus_ingest.blobs.parser_pool import stop_idle_parsers
from gyrus_ingest.embedding.purging import purge_vectors
from gyrus_ingest.git.mirrors import sweep_mirrors
from gyrus_ingest.organisations import controls as organisation_controls
from gyrus_ingest.organisations.listing import list_organisation
from gyrus_ingest.overlays.pipeline import make_overlay
from gyrus_ingest.overlays.storage import clear_overlays
from gyrus_ingest.probe import probe
from gyrus_ingest.pull_requests.job import check_pull_request
from gyrus_ingest.repos import kept_notes, previews, registry
from gyrus_ingest.repos.checking import check_for_question
from gyrus_ingest.repos.removal import remove
from gyrus_ingest.repos.resealing import reseal
from gyrus_ingest.repos.tokens import set_credential
from gyrus_ingest.rights.collaborators import read_collaborators
from gyrus_ingest.rights.teams import read_teams
from gyrus_ingest.search.compaction import compact
from gyrus_ingest.search.on_demand import prepare_requested
from gyrus_ingest.stages.rebuilding import queue_outdated
from gyrus_ingest.stages.vectors import help_embedding
from gyrus_ingest.summaries.updating import refresh_summary
from gyrus_ingest.syntax_check import check_syntax
from gyrus_shared.errors import Busy
from gyrus_shared.jobs.kinds import (
    CHECK,
    COLLABORATORS,
    COMPACTION,
    EMBEDDING_HELPER,
    LISTING,
    POLL,
    POLL_FOLDERS,
    PULL_REQUEST,
    RIGHTS,
    SNAPSHOT,
    STAGES,
    SUMMARY,
    VECTOR_PURGE,
    JobKind,
    Lane,
)
from gyrus_shared.jobs.runner import JobHandler, LaneRunner
from gyrus_shared.messages import organisations, removal, repos
from gyrus_shared.messages.calls import Caller, Reply, Request
from gyrus_shared.messages.checks import CHECK_EMBEDDER
from gyrus_shared.messages.overlays import MAKE_OVERLAY
from gyrus_shared.messages.syntax import CHECK_SYNTAX
from gyrus_shared.observability import observe
from gyrus_shared.queueing.periodic import Every
from gyrus_shared.queueing.queues import DEFAULT_POOL
from gyrus_shared.queueing.worker import Handler, run_worker
from gyrus_shared.search import disk_cache
from gyrus_shared.slots import Slots

SLOTS = Slots(total=32, per_tenant=16)
CALL_THREADS = 6  # beyond the slots, so that a quick call never waits for a slow host


def _in_a_slot(answer: Callable[[Caller, Request], Reply]) -> Callable[[Caller, Request], Reply]:
    """Wraps a call that may be slow, such as one that waits on a tenant's host, so that it holds a slot."""

    def answer_if_free(caller: Caller, request: Request) -> Reply:
        with SLOTS.if_free(caller.tenant_id) as has_slot:
            if not has_slot:
                raise Busy("Ingest is waiting on too many repositories at once. Try again shortly.")
            return answer(caller, request)

    return answer_if_free


HANDLERS: list[Handler[Any, Any]] = [
    Handler(repos.INDEX, _in_a_slot(registry.request_index)),
    Handler(removal.REMOVE, remove),
    Handler(removal.LIST_REMOVED, kept_notes.list_removed),
    Handler(removal.ATTACH_NOTES, kept_notes.attach_by_hand),
    Handler(removal.DELETE_KEPT_NOTES, kept_notes.delete_kept_notes),
    Handler(organisations.SET_CREDENTIAL, _in_a_slot(set_credential)),
    Handler(repos.PLAN, _in_a_slot(previews.plan)),
    Handler(repos.COVERAGE, _in_a_slot(previews.coverage)),
    Handler(repos.CHECK_REPOS, check_for_question),
    Handler(organisations.ADD, _in_a_slot(organisation_controls.add)),
    Handler(organisations.UPDATE, _in_a_slot(organisation_controls.update)),
    Handler(organisations.PRUNE, organisation_controls.prune),
    Handler(organisations.REMOVE, organisation_controls.remove),
    Handler(MAKE_OVERLAY, _in_a_slot(make_overlay)),
    Handler(CHECK_EMBEDDER, probe),
    Handler(CHECK_SYNTAX, check_syntax),
]


def _lanes(pool: str) -> list[LaneRunner]:
    def stages_in(lane: Lane) -> dict[JobKind, JobHandler]:
        return {kind: runner.run_stage for kind in STAGES.values() if kind.lane == lane}

    embedding = stages_in(Lane.VECTORS) | {EMBEDDING_HELPER: help_embedding}
    searching: dict[JobKind, JobHandler] = {
        SNAPSHOT: prepare_requested,
        COMPACTION: compact,
        VECTOR_PURGE: purge_vectors,
        SUMMARY: refresh_summary,
    }
    of_the_pool = [
        LaneRunner(stages_in(Lane.INDEX), Slots(total=4, per_tenant=3, room=6), pool=pool),
        LaneRunner(embedding, Slots(total=1, per_tenant=1), pool=pool),  # one already uses every core
        LaneRunner(searching, Slots(total=6, per_tenant=4), pool=pool),
        LaneRunner({PULL_REQUEST: check_pull_request}, Slots(total=6, per_tenant=4), pool=pool),
    ]
    polls = {
        POLL: polling.poll_remote,
        CHECK: polling.poll_remote,
        POLL_FOLDERS: polling.poll_folders,
    }
    of_every_pool = [
        LaneRunner(polls, Slots(total=16, per_tenant=6)),
        LaneRunner({LISTING: list_organisation}, Slots(total=6, per_tenant=2)),
        # These mostly wait for their turn at a forge.
        LaneRunner({RIGHTS: read_teams, COLLABORATORS: read_collaborators}, Slots(total=64, per_tenant=32)),
    ]
    return of_the_pool + of_every_pool if pool == DEFAULT_POOL else of_the_pool


def serve(pool: str) -> None:
    def resume() -> None:
        resume_embedding(pool)

    def upgrade() -> None:
        queue_outdated(pool)

    observe("ingest")
    periodic = [Every(2, stop_idle_parsers), Every(5, resume), Every(15, sweep_mirrors), Every(30, reseal)]
    periodic += [Every(disk_cache.SWEEP_SECONDS, disk_cache.sweep), Every(60, upgrade)]
    periodic += [Every(60, clear_overlays, on_one_worker=True)]
    run_worker("ingest", pool, HANDLERS, threads=SLOTS.total + CALL_THREADS, lanes=_lanes(pool), periodic=periodic)
