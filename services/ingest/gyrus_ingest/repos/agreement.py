"""A change of settings alone never sends a repository to a new embedder: someone has to ask for its vectors."""

from sqlalchemy import Connection, exists, select

from gyrus_shared.embedders.spaces import wanted_space
from gyrus_shared.index.repos import Repo
from gyrus_shared.messages.repos import Scope
from gyrus_shared.tables.index import vector_spaces

NOT_AGREED = "The embedder has changed. `gyrus embed` shows what new vectors would cost, and makes them if you agree."


def agreed(scope: Scope) -> Scope:
    """The scope, with the current embedder recorded as the one that was asked for."""
    return scope.model_copy(update={"agreed_space": wanted_space(local_only=scope.local_only).name})


def awaits_agreement(db: Connection, repo: Repo) -> bool:
    """Whether embedding waits for someone to ask for it. A space that has been begun was agreed to earlier."""
    space = wanted_space(local_only=repo.scope.local_only)
    if not space.provider or space.name == repo.scope.agreed_space:
        return False
    return not db.scalar(
        select(exists().where(vector_spaces.c.repo_id == repo.id, vector_spaces.c.space == space.name))
    )
