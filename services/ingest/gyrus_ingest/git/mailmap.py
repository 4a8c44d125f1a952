"""A repository's .mailmap, which gives the names and addresses that its authors go by.

libgit2 reads the format too, but unlike git it tells upper case from lower.
"""

import re
from contextlib import suppress

from pygit2.enums import FileMode

from gyrus_ingest.git.objects import Objects
from gyrus_ingest.git.store import Unreadable
from gyrus_shared.source.decoding import decode

MAX_BYTES = 16 * 2**20

_LINE = re.compile(r"^(?!#)([^<\n]*+)<([^>\n]++)>(?:([^<\n]*+)<([^>\n]*+)>)?", re.MULTILINE)


class Mailmap:
    def __init__(self, text: str) -> None:
        # By a commit's address and name in lower case. An empty name stands for any.
        self._names: dict[tuple[str, str], str] = {}
        self._emails: dict[tuple[str, str], str] = {}
        for line in _LINE.finditer(text):
            name, email, old_name, old_email = line.groups()
            key = (email if old_email is None else old_email).lower(), (old_name or "").strip().lower()
            if name.strip() or key[1]:
                self._names[key] = name.strip()
            if old_email is not None:
                self._emails[key] = email

    def resolve(self, name: str, email: str) -> tuple[str, str]:
        key = email.lower(), name.lower()
        if key not in self._emails:
            key = email.lower(), ""
        return self._names.get(key) or name, self._emails.get(key, email)


def find_mailmap(objects: Objects, commit: str) -> str | None:
    """The id of the commit's .mailmap, if it has one that can be read."""
    with suppress(Unreadable):
        entry = objects.entry(objects.tree_of(commit), ".mailmap")
        if entry and entry.mode != FileMode.LINK and objects.size(entry.oid) <= MAX_BYTES:
            return entry.oid
    return None


def read_mailmap(objects: Objects, oid: str | None) -> Mailmap:
    with suppress(Unreadable):
        return Mailmap((oid and decode(objects.read(oid))) or "")
    return Mailmap("")
