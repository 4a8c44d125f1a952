"""Reads each sentence of a note as a claim: its content words, where each stands, and whether it is denied."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from gyrus_memory.conflicts import vocabulary
from gyrus_memory.conflicts.vocabulary import AUXILIARIES, FUNCTION_WORDS, NEGATIONS, PREPOSITIONS, stem
from gyrus_memory.consolidation.duplicates import is_identifier, tokens_of
from gyrus_memory.graph.entities import TECHNOLOGIES
from gyrus_memory.terms import label_of

MAX_CHARS = 2_000  # of a note; the rest is usually a pasted log
MAX_SENTENCES = 8

Kind = Literal["number", "day", "frequency", "name", "plain"]

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n+")
_SWITCH = re.compile(r"\b(?:is|are|turned|switched) (on|off)\b(?=\W*$| (?:in|on|for|by|at)\b)")
_EVERY_UNIT = re.compile(r"\b(?:every|each|once (?:an?|per)) (?=(?:second|minute|hour|day|week|month|year)\b)")
_PHRASES = {
    "these days": "nowadays",
    "shut down": "retired",
    "shut off": "retired",
    "every night": "every day",
    "by hand": "manually",
    "on call": "oncall",
    "on-call": "oncall",
}
_PHRASE = re.compile(rf"\b(?:{'|'.join(_PHRASES)})\b")
_REASON = re.compile(r",? because\b|, (?:so|since|which)\b")
_REJECTION = re.compile(r"(?:, not|,? instead of|,? rather than) ([^,]+)|(?<=\breplaced) ([^,]+?) with(?= )")
_NOUN_ENDINGS = ("nings", "tings", "tions", "sions", "ities")
_PRONOUNS = frozenset({"i", "we", "you"})


@dataclass(frozen=True)
class Word:
    stem: str
    kind: Kind
    place: int  # among the sentence's tokens
    preposition: str  # that opens its phrase, or empty
    in_subject: bool
    is_noun: bool  # as far as its form shows
    is_participle: bool


@dataclass(frozen=True)
class Claim:
    words: tuple[Word, ...]
    label: str  # of its note, as in "billing: …"
    is_denied: bool
    is_change: bool  # "now", "moved to"
    is_event: bool  # in the past tense. Events add up, where states take each other's place
    rejected: frozenset[str]  # the stems of y in "x, not y"
    reason: frozenset[str]  # the stems after "because" or "so"

    @cached_property
    def stems(self) -> frozenset[str]:
        return frozenset(word.stem for word in self.words)

    @property
    def has_subject(self) -> bool:
        return self.words[0].in_subject

    def word_at(self, place: int) -> Word | None:
        return next((word for word in self.words if word.place == place), None)


def claims_in(text: str) -> list[Claim]:
    """A question claims nothing."""
    if label := label_of(text):
        text = text.partition(label)[2].lstrip("]: ")
    sentences = _SENTENCE_END.split(text[:MAX_CHARS])[:MAX_SENTENCES]
    claims = (_claim(sentence, label.lower()) for sentence in sentences if not sentence.endswith(("?", "？")))
    return [claim for claim in claims if claim.words]


def _claim(sentence: str, label: str) -> Claim:
    sentence = _SWITCH.sub(lambda found: "is enabled" if found[1] == "on" else "is disabled", sentence)
    sentence = _EVERY_UNIT.sub("every 1 ", _PHRASE.sub(lambda found: _PHRASES[found[0]], sentence))
    sentence, *reasons = _REASON.split(sentence)
    rejected = [found[1] or found[2] for found in _REJECTION.finditer(sentence)]
    tokens = _tokens(_REJECTION.sub("", sentence))
    lowered = [token.lower() for token in tokens]
    verb = _place_of_verb(tokens)
    is_change = not vocabulary.CHANGES.isdisjoint(lowered)
    is_past = any(word in ("was", "were", "did", "had") or word.endswith("ed") for word in lowered[verb : verb + 1])
    return Claim(
        words=tuple(_content_words(tokens, verb)),
        label=label,
        is_denied=sum(word in NEGATIONS for word in lowered) % 2 == 1,
        is_change=is_change,
        is_event=is_past and not is_change,
        rejected=_stems_in(rejected),
        reason=_stems_in(reasons),
    )


def _tokens(text: str) -> list[str]:
    return [token.removesuffix("'s") for token in tokens_of(text) if token not in ",.;:!"]


def _stems_in(phrases: Sequence[str]) -> frozenset[str]:
    return frozenset(word.stem for phrase in phrases for word in _content_words(_tokens(phrase), 0))


def _content_words(tokens: Sequence[str], verb: int) -> Iterator[Word]:
    preposition = ""
    for place, token in enumerate(tokens):
        word, before = token.lower(), tokens[place - 1].lower() if place else ""
        if word == "after" and any(_kind_of(each, opens=False) == "number" for each in tokens[place + 1 : place + 2]):
            continue
        if word in vocabulary.LINKING and before in AUXILIARIES:
            continue
        if word in PREPOSITIONS:
            preposition = word
        elif word in AUXILIARIES or place == verb:
            preposition = ""
        if word in FUNCTION_WORDS or word in NEGATIONS or word in vocabulary.CHANGES:
            continue
        kind = _kind_of(token, opens=place == 0)
        root = vocabulary.NUMBERS.get(word) or stem(word)
        is_plural = place > verb and word.endswith("s") and not word.endswith(("ss", "us"))
        is_noun = kind == "name" or is_plural
        yield Word(root, kind, place, preposition, place < verb, is_noun, is_participle=word.endswith(("ed", "ing")))


def _kind_of(token: str, *, opens: bool) -> Kind:
    word = token.lower()
    if word in vocabulary.NUMBERS or word.lstrip("+-")[:1].isdigit():
        return "number"
    if stem(word) in vocabulary.DAYS:
        return "day"
    if word in vocabulary.FREQUENCIES:
        return "frequency"
    has_capital = token[0].isupper() and not opens
    return "name" if has_capital or word in TECHNOLOGIES or (len(token) > 1 and is_identifier(token)) else "plain"


def _place_of_verb(tokens: Sequence[str]) -> int:
    """As far as can be told without a grammar. It is 0 for an order, which has no subject."""
    words = [token.lower() for token in tokens]
    if not words or words[0] in NEGATIONS | AUXILIARIES | {"always", "use", "prefer"} or words[0].endswith("ed"):
        return 0
    if words[0] in _PRONOUNS:
        return 1
    for place, word in enumerate(words[1:], 1):
        before = words[place - 1]
        if word in AUXILIARIES or word in NEGATIONS or word in vocabulary.CHANGES:
            return place
        if before in FUNCTION_WORDS or word in FUNCTION_WORDS or not tokens[place].islower() or not word.isalpha():
            continue
        if before.endswith("s") and not before.endswith(("ss", "us", "is")):  # a plural subject has ended
            return place
        is_inflected = word.endswith(("s", "ed")) and not word.endswith(("ss", "us", *_NOUN_ENDINGS))
        if is_inflected and AUXILIARIES.isdisjoint(words[place + 1 : place + 2]) and not _is_subject(words, place):
            return place
    return 0


def _is_subject(words: Sequence[str], place: int) -> bool:
    """Whether a word that ends in s is a plural noun, as in "build agents take", and no verb, as in "it takes"."""
    following = "".join(words[place + 1 : place + 2])
    is_bare_verb = stem(following) in vocabulary.LIGHT_VERBS | vocabulary.ADDITIVE_VERBS and not following.endswith("s")
    return is_bare_verb and stem(words[place]) not in vocabulary.LIGHT_VERBS | vocabulary.ADDITIVE_VERBS
