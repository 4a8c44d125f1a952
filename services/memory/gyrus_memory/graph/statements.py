"""Reads what a note states of the things that it names: who uses, owns or depends on what. English only.

It prefers silence to a guess: a denial, a question, a wish or a condition states no relation.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gyrus_memory.graph.entities import PARTS, Mention
from gyrus_memory.terms import GRAMMAR_WORDS
from gyrus_shared.messages.associations import Relation

MAX_PHRASE_WORDS = 3

# A relation's active forms, then those in which the object comes first.
_FORMS: dict[Relation, tuple[str, str]] = {
    "uses": (
        "uses, use, using, runs on, run on, built on, built with, written in, backed by, writes to, reads from, "
        "switched to, migrated to",
        "used by, powers",
    ),
    "works_on": ("works on, work on, working on, contributes to, develops", "developed by, written by, built by"),
    "depends_on": (
        "depends on, depend on, dependent on, relies on, rely on, requires, require, needs, imports",
        "required by, needed by, imported by",
    ),
    "owns": ("owns, own, maintains, maintain, leads, manages, responsible for", "owned by, maintained by, led by"),
    "calls": ("calls, call, invokes, talks to", "called by, called from, invoked by"),
    "part_of": ("part of, belongs to, belong to, member of, lives in, defined in", "contains, includes"),
    "replaces": ("replaces, replaced, supersedes", "replaced by, replaced with, superseded by"),
}
_VERBS = {
    form: (relation, bool(is_passive))
    for relation, voices in _FORMS.items()
    for is_passive, forms in enumerate(voices)
    for form in forms.split(", ")
}
_ALSO_NOUNS = frozenset({"use", "call", "calls", "own", "needs", "imports", "leads", "powers", "work on", "run on"})
_HAS_VERB = re.compile(rf"\b(?:{'|'.join(_VERBS)})\b").search
_TOKEN = re.compile(r"\w+(?:[-'’]\w+)*|[^\w\s]|\n")

_FILLERS = frozenset("is are has have been being does do now still also already always just both a".split())  # noqa: SIM905
_DENIALS = frozenset(
    """not never longer no neither nobody nothing none cannot stopped was were did formerly previously once rarely
    should would could might may will must""".split()  # noqa: SIM905
)
_CONDITIONS = frozenset({"if", "whether", "unless", "suppose", "maybe", "perhaps"})
_ARTICLES = frozenset({"the", "a", "an", "our", "its", "their", "both", "only"})
_PREPOSITIONS = frozenset({"of", "in", "on", "at", "for", "from", "with"})
_VAGUE = frozenset({"one", "some", "something", "everything", "everyone", "thing", "code", *PARTS.split("|")})
_BREAKS = GRAMMAR_WORDS | _DENIALS | _FILLERS | {"because", "since", "while", "via", "through", "instead", "too"}


class Statement(NamedTuple):
    subject: Mention
    relation: Relation
    object: Mention


class _Token(NamedTuple):
    word: str  # in lower case
    mention: Mention  # of kind `concept` unless it is a known name

    @property
    def is_named(self) -> bool:
        return self.mention.kind != "concept"

    @property
    def is_noun(self) -> bool:
        """As far as can be told without a grammar."""
        stem = self.word.replace("’", "'").partition("'")[0]  # of "we've"
        is_plain = stem[:1].isalnum() and stem not in _BREAKS and not stem.endswith("ly")
        return self.is_named or (is_plain and self.word not in _VERBS and not _denies(self.word))


def statements_in(text: str, mentions: Sequence[Mention]) -> Iterator[Statement]:
    if not _HAS_VERB(text.lower()):
        return
    subject = None  # of the last verb, for "and" and "it"
    for sentence in _sentences(_tokens(text, mentions)):
        if sentence[-1].word == "?" or any(token.word in _CONDITIONS for token in sentence):
            continue
        for start, end, form in _verbs(sentence):
            subject, is_denied = _subject(sentence[:start], subject)
            is_passive = form.endswith(" by") or form == "replaced with"
            if subject is None or (is_denied and not (is_passive and _is_history(form, sentence[:start]))):
                continue
            relation, is_reversed = _VERBS[form]
            for other in _objects(sentence[end:]):
                is_doubtful = form in _ALSO_NOUNS and "concept" in (subject.kind, other.kind)
                if not is_doubtful and subject.entity != other.entity:
                    yield Statement(other, relation, subject) if is_reversed else Statement(subject, relation, other)


def _is_history(form: str, before: Sequence[_Token]) -> bool:
    """What "was owned by" someone no longer is, but what "was replaced by" something stays replaced."""
    is_lasting = form.startswith(("replaced", "superseded", "written", "built"))
    return is_lasting and before[-1].word in ("was", "were")


def _denies(word: str) -> bool:
    return word in _DENIALS or word.endswith(("n't", "n’t"))


def _tokens(text: str, mentions: Sequence[Mention]) -> Iterator[_Token]:
    """A mention is one token, however many words and dots it has."""
    position = 0
    for mention in (*mentions, None):
        for found in _TOKEN.finditer(text, position, mention.start if mention else len(text)):
            yield _Token(found[0].lower(), Mention(*found.span(), found[0], "concept"))
        if mention:
            yield _Token("_", mention)
            position = mention.end


def _sentences(tokens: Iterator[_Token]) -> Iterator[list[_Token]]:
    sentence = []
    for token in tokens:
        sentence.append(token)
        if token.word in ".!?;\n":
            yield sentence
            sentence = []
    if sentence:
        yield sentence


def _verbs(sentence: Sequence[_Token]) -> Iterator[tuple[int, int, str]]:
    words = [token.word for token in sentence]
    for start, word in enumerate(words):
        if (pair := " ".join(words[start : start + 2])) in _VERBS:
            yield start, start + 2, pair
        elif word in _VERBS:
            yield start, start + 1, word


def _subject(before: Sequence[_Token], previous: Mention | None) -> tuple[Mention | None, bool]:
    """Reads leftwards from a verb. Also tells whether the verb is denied."""
    rest, is_denied = list(before), False
    while rest and (rest[-1].word in _FILLERS or _denies(rest[-1].word) or rest[-1].word.endswith("ly")):
        is_denied |= _denies(rest.pop().word)
    if rest and rest[-1].word in ("and", "but", "it"):
        return previous, is_denied
    if rest and rest[-1].word in ("which", "that", "who"):
        rest = rest[:-2] if len(rest) > 1 and rest[-2].word == "," else rest[:-1]
        nouns = _nouns(rest[::-1])[::-1]
        rest = rest[: len(rest) - len(nouns)]
        if len(rest) > 2 and rest[-2].word == "is" and rest[-1].word in _ARTICLES:  # "Orion is a service that …"
            nouns = _nouns(rest[-3::-1])[::-1]
        return _phrase(nouns), is_denied

    nouns = _nouns(rest[::-1])[::-1]
    rest = [token for token in rest[: len(rest) - len(nouns)] if token.word not in _ARTICLES]
    if rest and rest[-1].word in _PREPOSITIONS:  # "the importer in Billing uses …" is about the importer
        nouns = _nouns(rest[-2::-1])[::-1]
    subject = _phrase(nouns)
    if subject and subject.kind == "concept" and subject.name[0].isupper():
        subject = subject._replace(kind="name")  # its capital proved nothing until it turned out to be a subject
    return subject, is_denied or any(_denies(token.word) for token in rest[-4:] if token.word not in ("was", "were"))


def _objects(after: Sequence[_Token]) -> Iterator[Mention]:
    """The phrase after a verb, and any names listed with it."""
    position, is_first = 0, True
    while True:
        while position < len(after) and after[position].word in _ARTICLES:
            position += 1
        nouns = _nouns(after[position:])
        position += len(nouns)
        starts_clause = any(token.word in _FILLERS | _DENIALS for token in after[position : position + 1]) or any(
            start == 0 for start, _, _ in _verbs(after[position : position + 2])
        )
        if not nouns or not (is_first or (nouns[-1].is_named and not starts_clause)):
            return
        if phrase := _phrase(nouns[::-1] if any(token.is_named for token in nouns) else nouns):
            yield phrase
        listed = position
        while position < len(after) and after[position].word in (",", "and"):
            position += 1
        if position == listed:
            return
        is_first = False


def _nouns(tokens: Sequence[_Token]) -> list[_Token]:
    """The run of them that `tokens` start with."""
    tokens = tokens[:MAX_PHRASE_WORDS]
    return list(tokens[: next((place for place, token in enumerate(tokens) if not token.is_noun), len(tokens))])


def _phrase(nouns: Sequence[_Token]) -> Mention | None:
    """The last name among them or, if there is none, all of them."""
    if named := [token.mention for token in nouns if token.is_named]:
        return named[-1]
    name = " ".join(token.mention.name for token in nouns)
    if len(name) < 2 or name.lower() in _VAGUE:
        return None
    return Mention(nouns[0].mention.start, nouns[-1].mention.end, name, "concept")
