"""Whether a question is in English, which is all that the built-in embedding model reads."""

import re

from gyrus_shared.search.terms import FUNCTION_WORDS, terms_of

MAX_CHARS = 2000  # that are looked at
LEAST_SIGNS = 2
OTHER_SCRIPT_SHARE = 0.3  # of the letters outside identifiers and quotations

_CODE_OR_QUOTED = re.compile(r"""`[^`]*`|"[^"]*"|(?<!\w)'[^']*'|[A-Za-z0-9]*(?:[_./][A-Za-z]|[a-z][A-Z])[\x21-\x7e]*""")
_WORD = re.compile(r"[^\W\d_]+")
# The commonest words of the larger languages that share our script, without those that are English too.
_FOREIGN_WORDS = frozenset(
    """wie wird werden der das ist und wenn warum wo welche nicht eine ein mit von zu dem den für
    cómo como qué que dónde donde cuando por para el los las del una se es con de la en
    est le les des une du où pourquoi quand dans sur avec quel quelle sont et
    il lo della che dove perché viene sono di per onde quando não uma da dos em
    hoe wat waar wordt het een van waarom jak gdzie czy się jest nie dlaczego
    hur var och är hvordan hvor og er nasıl nerede bir ve bagaimana yang dan apa""".split()  # noqa: SIM905
)


def is_foreign(question: str) -> bool:
    words = _WORD.findall(_CODE_OR_QUOTED.sub(" ", question[:MAX_CHARS]).lower())
    english = {word for word in words if word.isascii() and FUNCTION_WORDS.issuperset(terms_of(word))} - _FOREIGN_WORDS
    letters = "".join(words)
    if sum(not each.isascii() for each in letters) > OTHER_SCRIPT_SHARE * len(letters):
        return len(english) < LEAST_SIGNS
    signs = {word for word in words if word in _FOREIGN_WORDS or not word.isascii()}
    return len(signs) >= max(LEAST_SIGNS, len(english))
