"""Which files might be derived copies. Only those are worth a question."""

import re

from gyrus_retrieve.index.corpus import Corpus
from gyrus_retrieve.judged.wording import opening
from gyrus_retrieve.ranking.candidates import Candidate
from gyrus_shared.source.roles import Role

_DERIVED_ROLES = frozenset({Role.TRANSLATION, Role.GENERATED, Role.VENDORED})
_SAYS_SO = re.compile(
    r"auto-?generated|generated (?:by|from|with)|(?:copied|mirrored|translated|vendored) from|do not (?:edit|modify)",
    re.IGNORECASE,
)
_LANGUAGE_TAG = re.compile(r"[._-][a-z]{2}(?:[_-][A-Za-z]{2,4})?(?=\.\w+$)")


def may_be_copy(corpus: Corpus, candidate: Candidate) -> bool:
    """Its path or its opening suggests so, or a file of the same name elsewhere could be the original."""
    path = candidate.passage.path
    role = corpus.role(next(file for file in corpus.files_like(path) if corpus.paths[file] == path))
    if role in _DERIVED_ROLES or _SAYS_SO.search(opening(candidate.document)):
        return True
    name = _LANGUAGE_TAG.sub("", path) if role is Role.DOCS else path
    namesakes = (corpus.document(file) for file in corpus.files_like(name))
    symbol = candidate.passage.piece.symbol
    return any(
        other.path != path and (role is Role.DOCS or (symbol and any(piece.symbol == symbol for piece in other.pieces)))
        for other in namesakes
    )
