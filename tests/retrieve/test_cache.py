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


def test_the_estimate_covers_the_memory_that_a_commit_holds(tenant, repo):
    words = ["alpha", "beta", "gamma", "delta", "数据", "ledger", "total", "route", "basket", "coupon"]
    rng = random.Random(1)
    functions = (
        f"def f{n}():\n" + f"    {'_'.join(rng.sample(words, 2))}()\n" * rng.randint(1, 60) for n in range(1500)
    )
    commit = repo.commit({f"m{n}.py": "\n".join(next(functions) for _ in range(30)) for n in range(50)})
    tenant.index(repo)
    with tenant.db() as db:
        indexed = find_repo(db, None)
        corpus_at(db, indexed, commit)  # fills the word caches, which have bounds of their own
        cache.cache_clear()
        tracemalloc.start()
        corpus = corpus_at(db, indexed, commit)
        gc.collect()
        with_files, estimate = tracemalloc.get_traced_memory()[0], cache().size
        cache.cache_clear()
        gc.collect()
        alone = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    assert with_files <= estimate <= 4 * with_files  # text that several entries keep alive counts for each
    assert alone <= corpus.nbytes <= 1.5 * alone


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
