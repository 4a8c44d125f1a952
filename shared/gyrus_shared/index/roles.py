"""The roles of a commit's files."""

from collections.abc import Callable, Collection, Iterable

from gyrus_shared.source.documents import Document
from gyrus_shared.source.roles import Roles, is_context, is_context_text

File = tuple[str, str]  # a path and a blob key


def roles_among(files: Iterable[File], read: Callable[[Collection[File]], Iterable[Document]]) -> Roles:
    """`files` are all of the commit's, and `read` gives the text of the few that bear on the others' roles."""
    context = {path: blob for path, blob in files if is_context(path)}
    texts = {each.path: each.text for each in read([file for file in context.items() if is_context_text(file[0])])}
    return Roles({path: texts.get(path, "") for path in context})
