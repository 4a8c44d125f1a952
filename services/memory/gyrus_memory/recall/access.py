"""Which rows of an index a caller may see. Postgres's policy decides, once for each caller and audience."""

from collections.abc import Collection

from sqlalchemy import select

from gyrus_memory.notes.note import Audience
from gyrus_memory.recall.index import Index, Mask
from gyrus_shared.cache import Cache
from gyrus_shared.database import among, transaction
from gyrus_shared.messages.calls import Caller
from gyrus_shared.tables.notes import notes

MAX_CALLERS = 2_000

# By all that the policy reads of a caller: the tenant, the member and the granted repositories.
_verdicts = Cache[tuple[int, int | None, frozenset[int] | None], dict[Audience, bool]](MAX_CALLERS)


def visible_rows(index: Index, caller: Caller, repo_ids: Collection[int] | None) -> Mask:
    """With `repo_ids`, the notes of other repositories are left out too."""
    granted = None if caller.repo_ids is None else frozenset(caller.repo_ids)
    verdicts = _verdicts.get_or_make((caller.tenant_id, caller.member_id, granted), dict)
    if unknown := [audience for audience in index.audiences if audience not in verdicts]:
        verdicts.update(_ask_postgres(caller, index.samples(unknown)))

    def is_wanted(audience: Audience) -> bool:
        return repo_ids is None or audience.repo_id is None or audience.repo_id in repo_ids

    return index.visible(lambda audience: verdicts.get(audience, False) and is_wanted(audience))


def _ask_postgres(caller: Caller, samples: dict[str, Audience]) -> dict[Audience, bool]:
    """A note that the caller cannot read may just have been deleted, so it counts as hidden only if it still exists."""
    if not samples:
        return {}
    query = select(notes.c.id).where(among(notes.c.id, samples))
    with transaction(caller, read_only=True) as db:
        readable = db.scalars(query).all()
    with transaction(caller.tenant_id, read_only=True) as db:
        existing = db.scalars(query).all()
    return {samples[note_id]: False for note_id in existing} | {samples[note_id]: True for note_id in readable}
