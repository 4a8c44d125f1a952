"""The index and its ranking, without a database or a model."""

import random
from array import array
from datetime import UTC, datetime

import numpy as np
import pytest

from gyrus_memory.notes.note import Audience
from gyrus_memory.recall import postings
from gyrus_memory.recall.dates import period_in
from gyrus_memory.recall.index import Entry, Index
from gyrus_memory.recall.matching import best_rows, match
from gyrus_memory.recall.query import Query
from gyrus_memory.recall.weights import WEIGHTS
from gyrus_memory.terms import content_terms, spellings
from gyrus_shared.embedders.model import unit

SHARED, PRIVATE = Audience("", "tenant", None, None), Audience("", "private", None, 7)
QUERY_VECTOR = np.array([1, 0], np.float32)


def index_of(entries):
    index = Index()
    for entry in entries:
        index.add(entry)
    return index


def merits(index, text, vector=None, **asked):
    """Of the shared notes that are offered, best first."""
    visible = index.visible(SHARED.__eq__)
    matches = match(index, visible, Query(text, tuple(content_terms(text)), vector, **asked), WEIGHTS.context)
    merit = matches.merit(WEIGHTS)
    return {index.ids[row]: float(merit[row]) for row in best_rows(merit, matches.offered, 1000)}


def entry(name, text, minute, author="a", labels=()):
    return Entry(name, SHARED, author, 60.0 * minute, 0, text, labels, None)


@pytest.mark.parametrize("seed", range(10))
def test_an_index_that_followed_changes_ranks_as_one_made_of_only_the_visible_notes(seed):
    rng, noise = random.Random(seed), np.random.default_rng(seed)
    words = ["cache", "queue", "lock", "disk", "retry", "vendor", "night", "slow"]
    followed, kept = Index(), {}
    for arrival in range(150):
        name = str(rng.randrange(50))
        if rng.random() < 0.25:
            followed.remove(name)
            kept.pop(name, None)
            continue
        vector = unit(noise.standard_normal(8, np.float32)) if rng.random() < 0.9 else None
        audience, text = rng.choice([SHARED, PRIVATE]), " ".join(rng.choices(words, k=rng.randint(1, 6)))
        text += rng.choice(".?")
        kept[name] = Entry(name, audience, rng.choice("ab"), 900.0 * rng.randrange(25), arrival, text, (), vector)
        followed.add(kept[name])
    fresh = index_of(each for each in kept.values() if each.audience == SHARED)
    for _ in range(5):
        query = " ".join(rng.sample(words, 3)), unit(noise.standard_normal(8, np.float32))
        assert merits(followed, *query) == pytest.approx(merits(fresh, *query), abs=1e-4)
        assert merits(fresh, *query)


@pytest.mark.parametrize(("minute", "author", "borrows"), [(1, "a", True), (90, "a", False), (1, "b", False)])
def test_a_note_borrows_words_from_what_its_author_wrote_just_before(minute, author, borrows):
    notes = [
        entry("opening", "Looked into the importer", 0),
        entry("finding", "It stalls on a lock", minute, author),
        entry("other", "Backups stall at night", 500),
    ]
    found = merits(index_of(notes), "importer stalls")
    assert (found["finding"] > found["other"] + 1) == borrows


def near(note, cosine):
    """With a vector at that cosine to QUERY_VECTOR."""
    return note._replace(vector=np.array([cosine, (1 - cosine**2) ** 0.5], np.float32))


def test_a_note_among_others_on_its_topic_comes_before_an_equal_one_among_unrelated_notes():
    cosines = {0: 0.4, 1: 0.5, 2: 0.4, 100: 0.0, 101: 0.5, 102: 0.0}
    notes = [near(entry(str(minute), "A remark", minute), cosine) for minute, cosine in cosines.items()]
    found = merits(index_of(notes), "importer", QUERY_VECTOR)
    assert found["1"] > found["101"]


def test_unrelated_neighbours_do_not_put_a_good_match_behind_a_fair_one_that_stands_alone():
    batch = [near(entry(f"batch {minute}", "A remark", minute), 0.6 * (minute == 2)) for minute in range(5)]
    alone = near(entry("alone", "A remark", 100), 0.4)
    assert list(merits(index_of([*batch, alone]), "importer", QUERY_VECTOR)) == ["batch 2", "alone"]


def test_the_note_after_a_question_is_taken_for_its_answer():
    notes = [
        entry("question", "The importer stalls?", 0),
        entry("answer", "The importer locks", 1),
        entry("statement", "The importer stalls", 100),
        entry("sequel", "The importer locks", 101),
    ]
    found = merits(index_of(notes), "importer stalls")
    assert found["answer"] > found["sequel"]


def test_postings_that_grew_and_were_merged_hold_what_was_added(monkeypatch):
    monkeypatch.setattr(postings, "MAX_RECENT", 4)
    rng, grown, texts = random.Random(0), postings.GrowingPostings(), []
    for _ in range(100):
        texts.append(array("I", rng.choices(range(6), k=rng.randrange(5))))
        grown.append(texts[-1])
        if rng.random() < 0.4:
            _, rows, counts = grown.find(term := rng.randrange(6))
            expected = {row: text.count(term) for row, text in enumerate(texts) if term in text}
            assert dict(zip(rows.tolist(), counts.tolist(), strict=True)) == expected


def test_a_hash_matches_only_whole():
    index = index_of([entry("same", "Fixed in 9f3a2b1", 0), entry("other", "Fixed in 1b2a3f9", 100)])
    assert list(merits(index, "9f3a2b1")) == ["same"]


@pytest.mark.parametrize("text", ["IT rotates userNames in v1.2 of PAY-142, since 9f3a2b1", "Größe der 支付服务"])
def test_every_term_has_a_spelling(text):
    assert set(content_terms(text)) <= spellings(text).keys()


def test_context_alone_does_not_offer_a_note():
    notes = [entry("wanted", "The importer stalls", 0), entry("next", "Lunch is at noon", 1)]
    assert list(merits(index_of(notes), "importer stalls")) == ["wanted"]


def test_a_label_or_a_tag_counts_for_more_than_a_mention():
    notes = [
        entry("labelled", "billing: retries are capped", 0),
        entry("tagged", "retries are capped", 100, labels=("billing",)),
        entry("mentioned", "retries are capped, unlike billing", 200),
    ]
    assert list(merits(index_of(notes), "billing retries"))[-1] == "mentioned"


def test_asking_when_prefers_a_note_that_names_a_time():
    index = index_of([entry("timed", "Keys rotate on Monday", 0), entry("untimed", "Keys rotate by script", 100)])
    assert next(iter(merits(index, "keys rotate", asks_when=True))) == "timed"
    assert next(iter(merits(index, "keys rotate"))) == "untimed"


@pytest.mark.parametrize(
    ("query", "period"),
    [
        ("the outage on 3rd of May, 2023", "2023-05-03 2023-05-04"),
        ("on Dec 31 2022", "2022-12-31 2023-01-01"),
        ("what broke in 2024-02?", "2024-02-01 2024-03-01"),
        ("what broke in November", "2024-11-01 2024-12-01"),
        ("decisions in 2020", "2020-01-01 2021-01-01"),
        ("yesterday", "2025-01-14 2025-01-15"),
        ("last week", "2025-01-06 2025-01-13"),
        ("last month", "2024-12-01 2025-01-01"),
        ("who may deploy", None),
        ("port 2024", None),
        ("CVE-2024-3094", None),
        ("31 February 2023", None),
    ],
)
def test_periods(query, period):
    found = period_in(query, datetime(2025, 1, 15, 12, tzinfo=UTC))
    assert (found and f"{found.start:%F} {found.end:%F}") == period
