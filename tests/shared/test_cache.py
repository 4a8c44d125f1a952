"""The bounded cache."""

import pytest

from gyrus_shared.cache import Cache


def test_the_least_recently_used_value_goes_first():
    cache = Cache(2)
    for key in "abac":
        cache.get_or_make(key, key.upper)
    assert sorted(cache.items()) == [("a", "A"), ("c", "C")]


def test_a_value_that_is_too_large_is_given_but_not_kept():
    cache = Cache(3, len)
    assert cache.get_or_make("key", lambda: "long") == "long"
    assert cache.get("key") is None


def test_a_failure_leaves_the_key_to_the_next_caller():
    cache = Cache(1)
    with pytest.raises(ZeroDivisionError):
        cache.get_or_make("key", lambda: 1 / 0)
    assert cache.get_or_make("key", lambda: 1) == 1


def test_a_caller_can_give_up_on_a_value_that_is_being_made():
    cache = Cache(1)
    assert cache.get_or_make("key", lambda: cache.wait_while_made("key", 0)) is False
    assert cache.wait_while_made("key", 0)
