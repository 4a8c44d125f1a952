"""The memory service: what it answers, and what it runs in the background."""

from typing import Any

from gyrus_memory.consolidation import schedule
from gyrus_memory.graph import views as graph
from gyrus_memory.handlers import listing, originals, recalling, remembering, transfer, updating
from gyrus_memory.specialists import views as specialists
from gyrus_shared.jobs.kinds import CONSOLIDATION
from gyrus_shared.jobs.runner import LaneRunner
from gyrus_shared.messages import associations, memory
from gyrus_shared.messages.note_transfer import EXPORT, IMPORT
from gyrus_shared.messages.recall import RECALL
from gyrus_shared.observability import observe
from gyrus_shared.queueing.periodic import Every
from gyrus_shared.queueing.worker import Handler, run_worker
from gyrus_shared.slots import Slots

HANDLERS: list[Handler[Any, Any]] = [
    Handler(memory.REMEMBER, remembering.remember),
    Handler(memory.REMEMBER_MANY, remembering.remember_many),
    Handler(RECALL, recalling.recall),
    Handler(memory.SHOW, originals.show_note),
    Handler(memory.LIST, listing.list_notes),
    Handler(memory.SCOPES, listing.list_scopes),
    Handler(memory.SUMMARIES, listing.list_summaries),
    Handler(memory.EDIT, updating.edit),
    Handler(memory.CORRECT, updating.correct),
    Handler(memory.CONFIRM, updating.confirm),
    Handler(memory.SETTLE, updating.settle),
    Handler(memory.FORGET, updating.forget),
    Handler(memory.THAW, updating.thaw),
    Handler(memory.UNMERGE, updating.unmerge),
    Handler(memory.DELETE, updating.delete),
    Handler(EXPORT, transfer.export),
    Handler(IMPORT, transfer.restore),
    Handler(memory.CONSOLIDATE_NOW, schedule.consolidate_now),
    Handler(associations.GRAPH, graph.graph),
    Handler(associations.ENTITY, graph.entity),
    Handler(associations.SPECIALISTS, specialists.specialist_page),
    Handler(associations.SPECIALIST, specialists.specialist),
]
CALL_THREADS = 8  # beyond those of passes, so that a call never waits for one


def serve(pool: str) -> None:
    observe("memory")
    run_worker(
        "memory",
        pool,
        HANDLERS,
        threads=CALL_THREADS + schedule.MAX_ASKED_FOR,
        lanes=[LaneRunner({CONSOLIDATION: schedule.run_pass}, Slots(total=1, per_tenant=1))],
        periodic=[Every(10, schedule.enqueue_due_passes, on_one_worker=True)],
    )
