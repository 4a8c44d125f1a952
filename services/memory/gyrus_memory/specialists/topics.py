"""Finds topics among notes, and the words that tell each from the rest."""

from collections import ChainMap, Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gyrus_memory.terms import content_terms, spellings
from gyrus_shared.embedders.model import Vectors, unit

MIN_NOTES = 6
NEIGHBOURLY = 0.3  # the cosine between two notes that may share a topic
ON_TOPIC = 0.5  # between a note and a topic's centroid
SAMPLE = 30  # the latest notes of a topic, from which it is learnt

MAX_TRIGGERS, NAME_WORDS = 8, 3
TRIGGER_SHARE = 0.4  # of the topic's notes hold a trigger,
TRIGGER_LIFT = 4  # and this many times fewer of the others


@dataclass(frozen=True)
class TopicNote:
    """The parts of a note that topics are found from."""

    id: str
    arrival: int
    text: str
    vector: Vectors
    released: bool = False

    @cached_property
    def terms(self) -> frozenset[int]:
        return frozenset(content_terms(self.text))


@dataclass(frozen=True)
class Profile:
    triggers: dict[int, str]  # term → word, the most telling first
    centroid: Vectors

    @property
    def name(self) -> str:
        return ", ".join(list(self.triggers.values())[:NAME_WORDS])


class Background:
    """What an audience writes about in general."""

    def __init__(self, notes: Sequence[TopicNote]) -> None:
        self._ids = {note.id for note in notes}
        self._holders = Counter(term for note in notes for term in note.terms)

    def shares_outside(self, topic: Sequence[TopicNote], terms: Sequence[int]) -> list[float]:
        own = [note for note in topic if note.id in self._ids]
        others = max(1, len(self._ids) - len(own))
        return [(self._holders[term] - sum(term in note.terms for note in own)) / others for term in terms]


def profile_of(topic: Sequence[TopicNote], background: Background) -> Profile:
    sample = sorted(topic, key=lambda note: note.arrival)[-SAMPLE:]
    holders = Counter(term for note in sample for term in note.terms)
    words = ChainMap(*(spellings(note.text) for note in sample))
    frequent = (term for term, count in holders.items() if count >= max(2, TRIGGER_SHARE * len(sample)))
    common = sorted((term for term in frequent if _may_trigger(words[term])), key=words.__getitem__)
    merits = {
        term: holders[term] / len(sample) - outside
        for term, outside in zip(common, background.shares_outside(topic, common), strict=True)
        if holders[term] / len(sample) >= TRIGGER_LIFT * outside
    }
    triggers = sorted(merits, key=lambda term: -merits[term])[:MAX_TRIGGERS]
    return Profile({term: words[term] for term in triggers}, centroid_of(sample))


def centroid_of(notes: Sequence[TopicNote]) -> Vectors:
    return unit(np.sum([note.vector for note in notes], axis=0))


def clusters(new: Sequence[TopicNote], loose: Sequence[TopicNote]) -> Iterator[list[TopicNote]]:
    """Disjoint clusters, the densest first. Each grows from a new note; loose notes can only join one."""
    notes = [*new, *loose]
    if not new or len(notes) < MIN_NOTES:
        return
    vectors = np.stack([note.vector for note in notes])
    counts_as_new = np.array([not note.released for note in notes])
    neighbours = vectors[: len(new)] @ vectors.T >= NEIGHBOURLY
    degrees, free = neighbours.sum(axis=1), np.ones(len(notes), bool)
    for seed in np.argsort(-degrees, kind="stable")[: np.count_nonzero(degrees > 1)]:
        around = np.flatnonzero(neighbours[seed] & free)
        if not free[seed] or len(around) < MIN_NOTES // 2:
            continue
        members = free & (np.vecdot(vectors, unit(vectors[around].sum(axis=0))) >= ON_TOPIC)
        if np.count_nonzero(members & counts_as_new) >= MIN_NOTES:
            free &= ~members
            yield [notes[place] for place in np.flatnonzero(members)]


def _may_trigger(word: str) -> bool:
    return len(word) > 1 and not word.isdigit()
