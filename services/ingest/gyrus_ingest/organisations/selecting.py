"""Which of an organisation's repositories are wanted, and what each is called."""

import itertools
from collections.abc import Iterator

from gyrus_ingest.forges.forge import Listed
from gyrus_ingest.git.sources import as_name
from gyrus_shared.forges.organisations import Organisation
from gyrus_shared.messages.organisations import Selection
from gyrus_shared.messages.repos import Upstream
from gyrus_shared.source.globs import compile_globs

ARCHIVED = "It is archived."


class Selector:
    """Forges ignore case in names, so the patterns do too."""

    def __init__(self, selection: Selection, path: str) -> None:
        self._selection, self._path = selection, path
        self._include = compile_globs(map(str.lower, selection.include))
        self._exclude = compile_globs(map(str.lower, selection.exclude))

    def objection(self, repo: Listed) -> str | None:
        """Why the repository is not selected, or None if it is."""
        path = path_within(self._path, repo.path).lower()
        if self._selection.include and not self._include.match_file(path):
            return "No `include` pattern matches it."
        if self._exclude.match_file(path):
            return "An `exclude` pattern matches it."
        if repo.fork and not self._selection.forks:
            return "It is a fork."
        return ARCHIVED if repo.archived and not self._selection.archived else None

    def upstream(self, repo: Listed) -> Upstream:
        if self.objection(repo) not in (None, ARCHIVED):
            return "excluded"
        return "archived" if repo.archived else "active"


def path_within(organisation_path: str, path: str) -> str:
    is_inside = path.lower().startswith(f"{organisation_path.lower()}/")
    return path[len(organisation_path) + 1 :] if is_inside else path.rpartition("/")[2]


def names_for(organisation: Organisation, path: str) -> Iterator[str]:
    """Best first. Subgroups are always spelled out, so that a name does not depend on what else there is."""
    name = as_name(path_within(organisation.path, path))
    longer = as_name(f"{organisation.name}-{name}")
    return itertools.chain([name, longer], (f"{longer}-{number}" for number in itertools.count(2)))
