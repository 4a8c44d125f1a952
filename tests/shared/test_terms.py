"""Which words a search takes for the same."""

import pytest

from gyrus_shared.search.terms import terms_of


@pytest.mark.parametrize(
    "words",
    [
        "serialised serialisation serialiser serialize Serializer",
        "authorise authorization",
        "analyse analyser analyzed",
        "colour coloured colors",
        "behaviour behavioural behavior",
        "promise promises promising",
    ],
)
def test_british_and_american_spellings_are_one_term(words):
    assert len(set(terms_of(words))) == 1


@pytest.mark.parametrize("words", ["four for", "hour hor", "flour flor", "prise prize"])
def test_short_words_are_not_respelled(words):
    assert len(set(terms_of(words))) == 2


def test_an_identifier_is_found_by_its_words_in_either_spelling():
    assert set(terms_of("initialise the colour")) - set(terms_of("the")) <= set(terms_of("initializeColor"))
