"""Which of a note's or a query's words count. `gyrus_shared.search.terms` makes terms of them, as it does of code."""

import re

from gyrus_shared.search.terms import Terms, hashed, hashed_names, terms_in
from gyrus_shared.source.stems import stems_of
from gyrus_shared.source.words import identifiers_in, split_identifier

MAX_LABEL_CHARS = 40

# English articles, pronouns, auxiliaries, prepositions and what is left of contractions.
GRAMMAR_WORDS = frozenset(
    """a an the this that these those there it its i we you he she they me us him her them my our your his their
    am is are was were be been being do does did done has have had will would can could should may might
    what which who whom whose when where why how of to in on at by for with from as about into than then so
    and or but if not no s t ll ve re""".split()  # noqa: SIM905
)

_CODE = re.compile(r"\b\w{1,30}+(?:[.-]\d\w{0,30}){1,5}")  # PAY-142, 5.4.1
_is_hash = re.compile(r"[a-zA-Z]*+[0-9]++[a-zA-Z]++[0-9][a-zA-Z0-9]*+").fullmatch
_LABEL = re.compile(rf"\s*(?:\[([^\]\n]{{1,{MAX_LABEL_CHARS}}})\]|([^\s:]+(?: [^\s:]+)?):\s)")


def content_terms(text: str) -> Terms:
    """A ticket or a version also counts whole, so that it beats its parts. A hash counts only whole."""
    identifiers = [each for each in identifiers_in(text) if not _is_grammar(each)]
    whole = [*_CODE.findall(text.lower()), *(each.lower() for each in identifiers if _is_hash(each))]
    return terms_in(each for each in identifiers if not _is_hash(each)) + hashed_names(whole)


def spellings(text: str) -> dict[int, str]:
    """For each of the text's terms, the first word that gives it."""
    found = {hashed(code): code for code in _CODE.findall(text.lower())}
    for identifier in identifiers_in(text):
        for word in split_identifier(identifier):
            for stem in (stems := stems_of(word)):
                found.setdefault(hashed(stem), word if len(stems) == 1 else stem)
        for term in content_terms(identifier):
            found.setdefault(term, identifier.lower())
    return found


def label_of(text: str) -> str:
    """The label that opens a note, as in a commit message: "billing: …" or "[billing] …"."""
    found = _LABEL.match(text[: MAX_LABEL_CHARS + 2])
    return (found[1] or found[2]) if found else ""


def _is_grammar(word: str) -> bool:
    is_acronym = len(word) > 1 and word.isupper()  # IT and US are names
    return word.lower() in GRAMMAR_WORDS and not is_acronym
