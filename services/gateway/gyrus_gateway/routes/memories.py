"""The team's notes."""

from typing import Annotated

from fastapi import APIRouter, Path, Query

from gyrus_gateway.access import Authenticated, MayWrite
from gyrus_gateway.dispatch import dispatch
from gyrus_gateway.freshness import freshen_if_named
from gyrus_shared.messages import memory
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.note_transfer import EXPORT, IMPORT, Exported, ExportRequest, Imported, Records
from gyrus_shared.messages.notes import MemoryFacts, Page, ShortId
from gyrus_shared.messages.recall import RECALL, Recalled, RecallQuery, RecallRequest

router = APIRouter(prefix="/memories", tags=["memories"])

NoteId = Annotated[ShortId, Path(alias="id")]


@router.post("")
async def remember(caller: MayWrite, note: memory.NewNote) -> MemoryFacts:
    """Keep a note. It is stored, with its secrets masked, before the reply. `conflicts` names notes that it may
    contradict or repeat. The same note, sent again within ten minutes, is stored once."""
    await freshen_if_named(caller, note.repo)
    return await dispatch(memory.REMEMBER, caller, memory.RememberRequest(**vars(note)))


@router.post("/batch")
async def remember_many(caller: MayWrite, notes: memory.NewNotes) -> memory.Remembered:
    """Keep several notes: all of them, or none."""
    for repo in {note.repo for note in notes.memories}:
        await freshen_if_named(caller, repo)
    return await dispatch(memory.REMEMBER_MANY, caller, memory.RememberManyRequest(**vars(notes)))


@router.post("/recall")
async def recall(caller: Authenticated, query: RecallQuery) -> Recalled:
    """Search every tier of one scope. A relevant note is reinforced and, if it was archived, thawed."""
    await freshen_if_named(caller, query.repo)
    return await dispatch(RECALL, caller, RecallRequest(**vars(query)))


@router.get("")
async def memory_list(caller: Authenticated, request: Annotated[memory.ListRequest, Query()]) -> memory.MemoryPage:
    """Notes by tier, symbol, staleness or full text. Nothing is reinforced."""
    await freshen_if_named(caller, request.repo)
    return await dispatch(memory.LIST, caller, request)


@router.get("/scopes")
async def memory_scopes(caller: Authenticated, page: Annotated[Page, Query()]) -> memory.ScopePage:
    """The scopes in which the key sees notes, with their counts."""
    return await dispatch(memory.SCOPES, caller, page)


@router.get("/summaries")
async def memory_summaries(
    caller: Authenticated, request: Annotated[memory.SummariesRequest, Query()]
) -> memory.SummaryPage:
    """The archive's monthly summaries."""
    return await dispatch(memory.SUMMARIES, caller, request)


@router.get("/export")
async def memory_export(caller: Authenticated, request: Annotated[ExportRequest, Query()]) -> Exported:
    """The notes that the key sees, whole, a page at a time."""
    return await dispatch(EXPORT, caller, request)


@router.post("/import")
async def memory_import(caller: MayWrite, records: Records) -> Imported:
    """Restore exported notes. One that is present, or was deleted, is left as it is."""
    return await dispatch(IMPORT, caller, records)


@router.post("/consolidate")
async def consolidate(caller: MayWrite, request: memory.ConsolidateRequest | None = None) -> memory.Consolidated:
    """Run a pass over one scope now, rather than when it is due."""
    return await dispatch(memory.CONSOLIDATE_NOW, caller, request or memory.ConsolidateRequest())


@router.get("/{id}")
async def memory_show(
    caller: Authenticated, note: NoteId, options: Annotated[memory.ShowOptions, Query()]
) -> MemoryFacts:
    """One note with its history, wherever it is."""
    return await dispatch(memory.SHOW, caller, memory.ShowRequest(id=note, **vars(options)))


@router.patch("/{id}")
async def memory_edit(caller: MayWrite, note: NoteId, edit: memory.Edit) -> MemoryFacts:
    """Pin or unpin a note, or set its importance or tags. Its text changes only by a correction."""
    return await dispatch(memory.EDIT, caller, memory.EditRequest(id=note, **vars(edit)))


@router.post("/{id}/correct")
async def correct(caller: MayWrite, note: NoteId, correction: memory.Correction) -> MemoryFacts:
    """Supersede a note with a new one, which is the reply."""
    await _freshen_repo_of(caller, note)
    return await dispatch(memory.CORRECT, caller, memory.CorrectRequest(id=note, **vars(correction)))


@router.post("/{id}/confirm")
async def confirm(caller: MayWrite, note: NoteId, at: memory.Confirmation | None = None) -> MemoryFacts:
    """Say that a note holds for the code as it is now."""
    await _freshen_repo_of(caller, note)
    return await dispatch(memory.CONFIRM, caller, memory.ConfirmRequest(id=note, at=at.at if at else None))


@router.post("/{id}/settle")
async def settle(caller: MayWrite, note: NoteId, settlement: memory.Settlement | None = None) -> MemoryFacts:
    """Keep a disputed note, in place of the notes that dispute it or beside them."""
    return await dispatch(
        memory.SETTLE, caller, memory.SettleRequest(id=note, **vars(settlement or memory.Settlement()))
    )


@router.post("/{id}/forget")
async def forget(caller: MayWrite, note: NoteId) -> MemoryFacts:
    """Archive a note, and stop offering it until someone thaws it."""
    return await dispatch(memory.FORGET, caller, memory.OneNote(id=note))


@router.post("/{id}/thaw")
async def thaw(caller: MayWrite, note: NoteId) -> MemoryFacts:
    """Bring a note back from the archive."""
    return await dispatch(memory.THAW, caller, memory.OneNote(id=note))


@router.post("/{id}/unmerge")
async def unmerge(caller: MayWrite, note: NoteId) -> memory.Unmerged:
    """Undo a merge. Its sources are never merged again."""
    return await dispatch(memory.UNMERGE, caller, memory.OneNote(id=note))


@router.delete("/{id}")
async def memory_delete(caller: MayWrite, note: NoteId) -> memory.Deleted:
    """Destroy a note and all that was made from it. Nothing brings it back."""
    return await dispatch(memory.DELETE, caller, memory.OneNote(id=note))


async def _freshen_repo_of(caller: Caller, note_id: str) -> None:
    """A note that vouched for the code from before the latest commit would be stale again at once."""
    note = await dispatch(memory.SHOW, caller, memory.ShowRequest(id=note_id))
    await freshen_if_named(caller, None if note.repo_removed else note.repo)
