"""Kept answers. Only the gateway writes their text, so a shared one says what was really answered."""

import secrets
from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import Boolean, Column, Connection, DateTime, Integer, Table, Text, func, select
from sqlalchemy.dialects.postgresql import ARRAY

from gyrus_shared.database import among, transaction
from gyrus_shared.errors import Conflict, Forbidden, NotFound
from gyrus_shared.messages.answers import Kept, KeptAnswer, SharedAnswers
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.writer import Answered, AskRequest
from gyrus_shared.overlay_terms import is_overlay
from gyrus_shared.tables import metadata
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.notes import notes
from gyrus_shared.tables.tenancy import members

KEPT_LIFE, SHARED_LIFE = timedelta(days=1), timedelta(days=90)
MAX_KEPT = 50  # for each member; one more drops the oldest
MAX_SHARED = 200  # for each member; one more is refused

# Postgres shows a row only to those who can read all of its repositories and notes.
answers = Table(
    "answers",
    metadata,
    Column("tenant_id", Integer),
    Column("id", Text, primary_key=True),
    Column("member_id", Integer),
    Column("repo_ids", ARRAY(Integer)),
    Column("note_ids", ARRAY(Text)),
    Column("question", Text),
    Column("reply", Text),  # messages.writer.Answered
    Column("why_private", Text),
    Column("shared", Boolean),
    Column("created_at", DateTime(timezone=True)),
    Column("expires_at", DateTime(timezone=True)),
)

_row = answers.c
_KEPT = select(
    _row.id, _row.question, members.c.name.label("member"), _row.shared, _row.created_at, _row.expires_at
).join_from(answers, members, members.c.id == _row.member_id)


def keep(caller: Caller, request: AskRequest, reply: Answered) -> Answered:
    """The reply with its `id`; or as it came, if a repository or a note of it has gone meanwhile."""
    note_ids = {note.id for note in reply.notes}
    with transaction(caller) as db:
        # The lock makes a removal wait, so that it takes this row along.
        answered = select(repos.c.id).where(repos.c.name.in_(reply.commit_by_repo))
        repo_ids = list(db.scalars(answered.with_for_update(read=True, key_share=True)))
        named = note_ids.union(*(note.disputed_by for note in reply.notes))
        visibilities = dict(db.execute(select(notes.c.id, notes.c.visibility).where(notes.c.id.in_(named))).all())
        if not repo_ids or len(repo_ids) < len(reply.commit_by_repo) or not note_ids <= visibilities.keys():
            return reply
        private = {note for note, visibility in visibilities.items() if visibility == "private"}
        why_private = _why_private(request, uses_private_note=bool(private & note_ids))
        reply = reply.model_copy(update={"id": secrets.token_hex(12), "why_private": why_private})
        others = list(db.scalars(select(repos.c.name).where(~among(repos.c.id, repo_ids)))) if request.repos else []
        _drop_oldest(db, caller)
        db.execute(
            answers.insert().values(
                id=reply.id,
                repo_ids=repo_ids,
                note_ids=list(note_ids),
                question=reply.question,
                reply=_for_others(reply, others, private).model_dump_json(),
                why_private=why_private,
                expires_at=func.now() + KEPT_LIFE,
            )
        )
    return reply


def _why_private(request: AskRequest, *, uses_private_note: bool) -> str | None:
    if any(revision and is_overlay(revision) for revision in (request.at, request.from_commit)):
        return "It was made from uncommitted work, so it cannot be shared."
    return "It used a private note, so it cannot be shared." if uses_private_note else None


def _for_others(reply: Answered, other_repos: Collection[str], private_notes: Collection[str]) -> Answered:
    """Without the names of what its readers may not see: repositories that were left out, and private notes."""
    warnings = [warning for warning in reply.warnings if not any(name in warning for name in other_repos)]
    shown = [
        note.model_copy(update={"disputed_by": [other for other in note.disputed_by if other not in private_notes]})
        for note in reply.notes
    ]
    return reply.model_copy(update={"warnings": warnings, "notes": shown})


def _drop_oldest(db: Connection, caller: Caller) -> None:
    own = select(_row.id).where(_row.member_id == caller.member_id, ~_row.shared)
    db.execute(answers.delete().where(_row.id.in_(own.order_by(_row.created_at.desc()).offset(MAX_KEPT - 1))))


def read(caller: Caller, answer_id: str) -> KeptAnswer:
    with transaction(caller, read_only=True) as db:
        found = db.execute(_KEPT.add_columns(_row.reply).where(_row.id == answer_id)).first()
    if found is None:
        raise _not_found()
    return KeptAnswer(**found._asdict() | {"reply": Answered.model_validate_json(found.reply)})


def shared_by(caller: Caller) -> SharedAnswers:
    own = _KEPT.where(_row.member_id == caller.member_id, _row.shared).order_by(_row.created_at.desc())
    with transaction(caller, read_only=True) as db:
        found = [Kept(**row._asdict()) for row in db.execute(own)]
    return SharedAnswers(answers=found, total=len(found))


def share(caller: Caller, answer_id: str) -> Kept:
    with transaction(caller) as db:
        if _asker(db, answer_id) != caller.member_id:
            raise Forbidden("Only the member who asked can share an answer.")
        if why_private := db.scalar(select(_row.why_private).where(_row.id == answer_id)):
            raise Conflict(why_private)
        others = select(func.count()).where(_row.member_id == caller.member_id, _row.shared, _row.id != answer_id)
        if db.execute(others).scalar_one() >= MAX_SHARED:
            raise Conflict(f"You are sharing {MAX_SHARED} answers, which is the limit. Delete one first.")
        db.execute(answers.update().filter_by(id=answer_id).values(shared=True, expires_at=func.now() + SHARED_LIFE))
        return Kept(**db.execute(_KEPT.where(_row.id == answer_id)).one()._asdict())


def delete(caller: Caller, answer_id: str) -> Kept:
    with transaction(caller) as db:
        if _asker(db, answer_id) != caller.member_id and caller.role != "admin":
            raise Forbidden("Only the member who asked, or an admin, can delete an answer.")
        deleted = Kept(**db.execute(_KEPT.where(_row.id == answer_id)).one()._asdict())
        db.execute(answers.delete().filter_by(id=answer_id))
    return deleted


def clear_answers() -> None:
    """Those that have expired, or that quote a note which has been deleted. The policy already hides both."""
    with transaction(None) as db:
        db.execute(select(func.clear_answers()))


def _asker(db: Connection, answer_id: str) -> int:
    member_id: int | None = db.scalar(select(_row.member_id).where(_row.id == answer_id).with_for_update())
    if member_id is None:
        raise _not_found()
    return member_id


def _not_found() -> NotFound:
    return NotFound("There is no such answer. It has expired or was deleted, or it draws on what you may not read.")
