"""The cache is bounded in bytes, and never changes an answer."""

import gc
import random
import tracemalloc

from gyrus_retrieve.cache import Cache, cache
from gyrus_retrieve.ranking.corpus import corpus_at
from gyrus_shared.index.repos import find_repo
from tests.retrieve.shop import SHOP
from tests.retrieve.workers import own_worker


def test_the_least_recently_used_goes_and_an_oversized_value_displaces_nothing():
    small = Cache(25_000)
    for name in "ab":
        small.put((1, name), name, 10_000)
    small.get((1, "a"))
    small.put((1, "c"), "c", 10_000)
    assert small.get_or_make((1, "d"), lambda: "d", lambda _: 30_000) == "d"
    assert [small.get((1, name)) for name in "abcd"] == ["a", None, "c", None]
    assert small.size <= small.capacity


def test_a_part_outlasts_whatever_holds_it():
    small, rng, held = Cache(50_000), random.Random(1), {}
    for step in range(2000):
        parts = [(1, "file", number) for number in rng.sample(range(12), 3)]
        for part in parts[: rng.randint(2, 3)]:
            small.put(part, "text", 4000)
        held[1, "commit", step] = parts
        small.put((1, "commit", step), "postings", 2000, parts)
        small.get((1, "commit", step - rng.randrange(6)))
        assert all(part in small._entries for key in small._entries for part in held.get(key, ()))
        assert small.size <= small.capacity
    assert held.keys() & small._entries.keys()


def test_the_cache_forgets_one_repository_and_its_tenants_questions():
    small, keys = Cache(10**6), [(1, "corpus", 7, 0), (1, "text", "space", "why"), (1, "corpus", 8, 0)]
    for key in keys:
        small.put(key, "kept", 100)
    small.forget(1, {7})
    assert ([small.get(key) for key in keys], small.repos()) == ([None, None, "kept"], {1: {8}})


def test_the_estimate_covers_the_memory_that_a_commit_holds(tenant, repo):
    words = ["alpha", "beta", "gamma", "delta", "数据", "ledger", "total", "route", "basket", "coupon"]
    rng = random.Random(1)
    functions = (
        f"def f{n}():\n" + f"    {'_'.join(rng.sample(words, 2))}()\n" * rng.randint(1, 60) for n in range(1500)
    )
    commit = repo.commit({f"m{n}.py": "\n".join(next(functions) for _ in range(30)) for n in range(50)})
    later = repo.commit({"m0.py": "def f0():\n    pass\n"})
    tenant.index(repo)
    with tenant.db() as db:
        indexed = find_repo(db, None)
        corpus_at(db, indexed, commit)  # fills the word caches, which have bounds of their own
        cache.cache_clear()
        tracemalloc.start()
        corpus_at(db, indexed, commit)
        gc.collect()
        first, first_estimate = tracemalloc.get_traced_memory()[0], cache().size
        corpus_at(db, indexed, later)
        gc.collect()
        second, second_estimate = tracemalloc.get_traced_memory()[0] - first, cache().size - first_estimate
        tracemalloc.stop()
    assert first <= first_estimate <= 1.5 * first
    assert second <= second_estimate <= first / 3  # the files that they share count once


def test_another_process_without_a_cache_gives_the_same_reply(tenant, repo):
    twins = {f"twins/{name}.py": f"def {name}():\n    return coupon\n" for name in "qwertyuiop"}  # their scores tie
    repo.commit(SHOP, "Add coupons")
    repo.commit(twins, "Return the coupon")
    tenant.index(repo, embed=True)

    def replies():
        asked = ["coupon", "Why is the coupon returned, and how is a barcode checked?", "decode_barcode"]
        return [tenant.retrieve(question, max_chars=3000) | {"metrics": None} for question in asked]

    expected = replies()
    assert all(reply["evidence"] for reply in expected)
    assert expected[1]["commits"]
    with own_worker(tenant, GYRUS_CACHE_MB="0", PYTHONHASHSEED="12345"):
        assert replies() == expected
