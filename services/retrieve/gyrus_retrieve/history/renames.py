"""Where files and symbols went when they were renamed or moved."""

from sqlalchemy import select

from gyrus_retrieve.context import Context
from gyrus_retrieve.history.ancestry import Commits
from gyrus_shared.index.changes import FileChangeKind
from gyrus_shared.tables.index import file_changes, symbol_changes

Address = tuple[str, str]  # a path and a symbol, which is empty for the text outside every symbol


def _file_renames(context: Context) -> list[tuple[int, str, str]]:
    """Each commit's number with an old and a new path, oldest first."""
    change, numbers = file_changes.c, context.ancestry.numbers
    query = select(change.commit, change.old_path, change.path).where(
        change.repo_id == context.repo.id, change.change == FileChangeKind.RENAMED
    )
    return sorted((numbers[commit], old, new) for commit, old, new in context.db.execute(query) if commit in numbers)


def path_at(context: Context, path: str) -> str | None:
    """The name at this commit of a file that had `path` earlier, or has it later."""
    renames, past = _file_renames(context), context.past()
    done = [(old, new) for commit, old, new in renames if past[commit]]
    undone = [(new, old) for commit, old, new in reversed(renames) if not past[commit]]
    for steps in (undone, done):
        reached = path
        for source, target in steps:
            reached = target if source == reached else reached
        if context.files.blob(reached):
            return reached
    return None


class Aliases:
    """Gives one address for all that renames and moves within `view` connect."""

    def __init__(self, context: Context, view: Commits) -> None:
        change, numbers = symbol_changes.c, context.ancestry.numbers
        query = select(change.commit, change.old_path, change.old_symbol, change.path, change.symbol).where(
            change.repo_id == context.repo.id, change.old_key.is_not(None)
        )
        self._parents: dict[Address, Address] = {}
        for commit, old_path, old_symbol, path, symbol in context.db.execute(query):
            if commit in numbers and view[numbers[commit]]:
                self._join((old_path, old_symbol), (path, symbol))
        for number, old_path, path in _file_renames(context):
            if view[number]:
                self._join((old_path, ""), (path, ""))
        for each in context.uncommitted:
            if each.old_key:
                self._join((each.old_path or each.path, each.old_symbol or ""), (each.path, each.symbol))

    def of(self, address: Address) -> Address:
        while address in self._parents:
            address = self._parents[address]
        return address

    def _join(self, old: Address, new: Address) -> None:
        if (old := self.of(old)) != (new := self.of(new)):
            self._parents[old] = new
