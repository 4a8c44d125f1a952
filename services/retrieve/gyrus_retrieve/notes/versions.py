"""One version of a symbol or a file, and the fingerprint by which a note knows it."""

import re
import textwrap
from hashlib import blake2b
from typing import NamedTuple

from gyrus_retrieve.context import Context
from gyrus_retrieve.graph import Source
from gyrus_shared.index.documents import load_documents
from gyrus_shared.messages.anchors import Version
from gyrus_shared.source.documents import Document
from gyrus_shared.source.pieces import Piece


class Address(NamedTuple):
    path: str
    def_key: str

    @classmethod
    def of_file(cls, path: str) -> "Address":
        return cls(path, Piece("").def_key(path))

    @property
    def is_file(self) -> bool:
        return self == Address.of_file(self.path)


def version_at(context: Context, address: Address) -> Version | None:
    """What the context's commit, or its overlay, holds at the address."""
    version = version_of(context, address, context.files.document(address.path))
    if version and context.is_uncommitted(address.path):
        version.uncommitted = version != version_at(context.at(context.commit), address)
    return version


def version_in(context: Context, address: Address, blob: str | None) -> Version | None:
    documents = load_documents(context.db, context.repo.id, [(address.path, blob)]) if blob else []
    return version_of(context, address, next(iter(documents), None))


def version_of(context: Context, address: Address, document: Document | None) -> Version | None:
    if document is None:
        return None
    source, symbol = Source(document), ""
    if address.is_file:
        text = document.text
    elif (place := source.keys.get(address.def_key)) is None:
        return None
    else:
        symbol, text = source.pieces[place].symbol, own_text(source, place)
    digest = fingerprint(text, symbol.rpartition(".")[2])
    return Version(commit=context.commit, def_key=address.def_key, file=address.path, symbol=symbol, fingerprint=digest)


def own_text(source: Source, place: int) -> str:
    """Without its members, as in its history: a note on a class outlives an edit to one of its methods."""
    return "".join(piece.text for piece in source.pieces if _owner(piece) == _owner(source.pieces[place]))


def fingerprint(text: str, name: str) -> str:
    """The same after a rename, or a change of blank lines or of the whole symbol's indentation."""
    if name:
        text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "\0", text)
    lines = "\n".join(filter(None, (line.rstrip() for line in text.split("\n"))))
    return blake2b(textwrap.dedent(lines).encode(), digest_size=10).hexdigest()


def _owner(piece: Piece) -> tuple[str, str, int]:
    return piece.symbol, piece.kind, piece.ordinal
