"""Whether two notes that are alike say the same thing.

Vectors cannot tell "3 retries" from "5 retries", or "safe" from "not safe", so nearness only nominates a pair.
"""

import re

from gyrus_shared.masking import MARKER

_TOKEN = re.compile(r"[-+]?\d[\w.,:/%-]*(?<![.,:])|\w+(?:(?:[./:-]+|')\w+)*[+#]*|[.,;:!](?=\s|$)|[^\w\s`\"'(),.;:!]")
_NEGATIONS = frozenset({"not", "no", "never", "none", "nothing", "nobody", "neither", "nor", "without"})
_NUMBERS = frozenset(
    """zero one two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty hundred
    thousand million once twice half first second third last""".split()  # noqa: SIM905
)
_FILLER = frozenset({"a", "an", "the", "please", "fyi"})
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "it's": "it is"}
_STOPS = frozenset(".;!")


def is_rewording(one: str, other: str) -> bool:
    """The same sentences, but for case, punctuation, articles and contractions."""
    return MARKER not in one and _sentences(one) == _sentences(other)


def could_be_the_same(one: str, other: str) -> bool:
    """False if they differ in a number, a name or a negation, whatever a model thinks."""
    if MARKER in one or MARKER in other:  # they may differ in just what was masked
        return False
    mine, theirs = tokens_of(one), tokens_of(other)
    return (
        _figures(mine) == _figures(theirs)
        and _names(mine) <= {token.casefold() for token in theirs}
        and _names(theirs) <= {token.casefold() for token in mine}
    )


def tokens_of(text: str) -> list[str]:
    tokens: list[str] = []
    for token in _TOKEN.findall(text.replace("\u2019", "'")):
        spelt_out = _CONTRACTIONS.get(token.lower()) or token.replace("n't", " not").replace("'re", " are")
        tokens += spelt_out.split()
    return tokens


def _sentences(text: str) -> list[list[str]]:
    sentences: list[list[str]] = [[]]
    for token in tokens_of(text):
        if token in _STOPS:
            sentences.append([])
        elif token not in ",:" and not _is_filler(token, opens=not sentences[-1]):
            sentences[-1].append(token if is_identifier(token) else token.casefold())
    return list(filter(None, sentences))


def _is_filler(token: str, *, opens: bool) -> bool:
    return token.lower() in _FILLER and (opens or token != "A")  # plan A


def is_identifier(token: str) -> bool:
    """Its case matters."""
    return not token.replace("-", "").replace("'", "").isalpha() or not (token[1:].islower() or token.isupper())


def _figures(tokens: list[str]) -> list[str]:
    words = (token.casefold() for token in tokens)
    return sorted("not" if w in _NEGATIONS else w for w in words if w in _NEGATIONS | _NUMBERS or re.search(r"\d", w))


def _names(tokens: list[str]) -> set[str]:
    """Identifiers, acronyms, and capitalised words that do not open a sentence."""
    return {
        token.casefold()
        for before, token in zip([".", *tokens], tokens, strict=False)
        if token[0].isalnum() and len(token) > 1 and token.lower() not in _FILLER
        if is_identifier(token) or token.isupper() or (token[0].isupper() and before not in _STOPS)
    }
