"""Showing a note, and giving its author back what an upgrade has masked in it."""

from sqlalchemy import select

from gyrus_memory.notes.views import show
from gyrus_shared.database import transaction
from gyrus_shared.errors import Forbidden
from gyrus_shared.masking import MARKER
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.memory import ShowRequest
from gyrus_shared.messages.notes import MemoryFacts
from gyrus_shared.tables.notes import notes


def show_note(caller: Caller, request: ShowRequest) -> MemoryFacts:
    facts = show(caller, request.id, at=request.at)
    if not any(MARKER in field for field in (facts.text, facts.source, *facts.tags)):
        return facts
    with transaction(caller, read_only=True) as db:
        stored = db.execute(select(notes.c.member_id, notes.c.original).where(notes.c.id == facts.id)).first()
    if not (stored and stored.original):
        if request.original:
            facts.warnings.append("It was masked before it was stored, so no original is kept.")
        return facts
    # An imported note's author may be no member here.
    is_author = stored.member_id == caller.member_id if stored.member_id else caller.role == "admin"
    if not request.original:
        hint = f"An upgrade masked part of this note. `gyrus memory show {facts.id[:8]} --original` shows all of it."
        if is_author:
            facts.warnings.append(hint)
        return facts
    if not is_author:
        raise Forbidden(f"Note {facts.id} is by {facts.author}: only its author may see what was masked in it.")
    return MemoryFacts.model_validate(vars(facts) | stored.original)
