"""The names that a repository itself gives: its symbols, files and authors."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath

from sqlalchemy import Connection, text

from gyrus_memory.graph.entities import Known
from gyrus_memory.notes.anchoring import anchors_of
from gyrus_shared.index.commits import manifest_at
from gyrus_shared.index.repos import list_repos
from gyrus_shared.messages.associations import Kind
from gyrus_shared.tables.index import repos

_WORD = re.compile(r"\w+")
# A qualified symbol also answers to its last part.
_SYMBOLS = r"""
    SELECT symbol, last FROM (SELECT DISTINCT symbol FROM pieces WHERE repo_id = :repo AND head) defined,
        substring(reverse(symbol) FROM '^\w+') backwards, reverse(backwards) last
    WHERE last IN (SELECT unnest(CAST(:words AS text[])))
"""


def symbols_named(db: Connection, repo_id: int, texts: Iterable[str]) -> dict[str, str]:
    """At least those that `texts` may mention, each with its last part."""
    words = {word for each in texts for word in _WORD.findall(each)}
    return dict(db.execute(text(_SYMBOLS), {"repo": repo_id, "words": list(words)}).all())


def anchored_symbols(db: Connection, note_ids: Collection[str]) -> dict[str, str]:
    """Each with its last part."""
    return {row.symbol: last for row in anchors_of(db, note_ids) for last in _WORD.findall(row.symbol)[-1:]}


def known_names(db: Connection, repo_id: int, symbols: Mapping[str, str]) -> Known:
    """These symbols, with all the repository's files and authors."""
    known: dict[str, tuple[str, Kind]] = {}
    for symbol, last in symbols.items():
        known[symbol], known[last] = (symbol, "symbol"), (last, "symbol")

    for repo in list_repos(db, repos.c.id == repo_id, repos.c.tip.is_not(None)):
        paths = {path: PurePosixPath(path).name for path in manifest_at(db, repo_id, repo.tip or "")}
        known |= _with_short_forms(paths, "file")

    authors = db.scalars(text("SELECT DISTINCT author FROM commits WHERE repo_id = :repo"), {"repo": repo_id})
    return known | _with_short_forms({author: author.partition(" ")[0] for author in authors}, "person")


def _with_short_forms(short_by_name: dict[str, str], kind: Kind) -> dict[str, tuple[str, Kind]]:
    """A file's base name, or an author's first name, stands for the whole if no other shares it."""
    sharers = Counter(short_by_name.values())
    shortened = {short: (name, kind) for name, short in short_by_name.items() if sharers[short] == 1}
    return shortened | {name: (name, kind) for name in short_by_name}
