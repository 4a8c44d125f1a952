"""Vector search is complete at any commit, and a reply says when it had to do without."""

import numpy as np
import pytest
from sqlalchemy import text

from gyrus_retrieve.index.loading import corpus_of, find_snapshot, vectors_of
from gyrus_shared.embedders.spaces import usable_spaces, wanted_space
from gyrus_shared.index.repos import find_repo
from tests.clients import Tenant
from tests.harness import eventually
from tests.inside import connected_to
from tests.retrieve.shop import SHOP, places
from tests.retrieve.workers import own_worker

PARAPHRASE = "sending a photo that is too big"  # shares no word with the shop


def test_the_search_equals_an_exact_scan_of_this_tenants_commit(stack, tenant, repo):
    def version(topic):
        return {f"{topic}/m{n}.py": f"def {topic}_{n}(x):\n    return x.{topic} * {n}\n" for n in range(20)}

    gone = version("river")
    repo.commit(gone | version("forest"))
    tenant.index(repo, embed=True)
    tip = repo.commit(dict.fromkeys(gone) | version("desert"))
    tenant.index(repo, embed=True)
    Tenant(stack).index(repo, embed=True)  # the same passages, and they must not show twice

    with connected_to(stack), tenant.db() as db:
        # The nearest neighbours of a deleted function are the other deleted ones.
        probe = db.scalar(text("SELECT embedding::text FROM vectors WHERE path = 'river/m3.py'"))
        scan = text("SELECT path, -(embedding <#> CAST(:probe AS halfvec)) FROM vectors WHERE path = ANY(:paths)")
        expected = db.execute(scan, {"probe": probe, "paths": repo.git("ls-files").split()}).all()
        indexed = find_repo(db, None)
        snapshot = find_snapshot(db, indexed, tip)
        corpus = corpus_of(db, snapshot)
        [stored] = usable_spaces(db, indexed.id, wanted_space(local_only=True))
        vectors = vectors_of(db, snapshot, corpus, stored)
    cosines, _ = vectors.cosines(np.array([probe.strip("[]").split(",")], np.float32))
    found = {corpus.passage(index)[1].path: cosine for index, cosine in zip(vectors.passages, cosines[0], strict=True)}
    assert len(expected) == len(vectors.passages) == 40
    assert found == pytest.approx(dict(expected), abs=3e-3)


def test_an_old_commit_is_searched_with_vectors(tenant, repo):
    old = repo.commit(SHOP)
    edited = SHOP["web/src/upload.js"].replace("PUT", "POST").replace("5e6", "6e6")
    repo.commit({"web/src/upload.js": edited, "courier/route.go": None})
    tenant.index(repo, embed=True)
    changed = tenant.retrieve(PARAPHRASE, at=old)
    assert changed["evidence"][0]["how"] == "matches by meaning"
    assert changed["warnings"] == []
    assert "PUT" in "".join(excerpt["code"] for excerpt in changed["evidence"])
    assert places(tenant.retrieve("delivery truck itinerary", at=old))[0][0] == "courier/route.go"


def test_an_old_passage_borrows_from_the_one_most_like_it(tenant, repo):
    def steps(topic, verb):
        return "".join(f"    {verb}({topic}_{part}, {topic}_{part}_count)\n" for part in "abcdefghijklmnopqrst") + "\n"

    old = repo.commit({"day.py": "def day():\n" + steps("ocean", "see") + steps("violin", "see")})
    repo.commit({"day.py": "def day():\n" + steps("violin", "use") + steps("tractor", "use") + steps("ocean", "use")})
    tenant.index(repo, embed=True)
    for question, topic in (("sea waves", "ocean"), ("musical instrument", "violin")):
        evidence = tenant.retrieve(question, at=old, max_chars=1000)["evidence"]
        assert topic in "".join(excerpt["code"] for excerpt in evidence)


def test_without_vectors_the_reply_says_so(shop, shop_by_words):
    assert shop.retrieve("coupon")["warnings"] == []
    assert shop_by_words.retrieve("coupon")["warnings"] == [
        "Answered by words alone: shop has no vectors at this commit."
    ]


def test_the_model_may_be_a_folder_and_its_loss_is_reported(stack, tenant, repo, tmp_path):
    repo.commit(SHOP)
    tenant.index(repo, embed=True)
    folder = tmp_path / "model"
    folder.mkdir()
    for name, pattern in (("model.onnx", "*.onnx"), ("tokenizer.json", "tokenizer.json")):
        (folder / name).symlink_to(next((stack.home / "models").rglob(pattern)))
    with tenant.db() as db:  # as if ingest had read the same weights from that folder
        for table in ("vectors", "vector_spaces", "segment_vectors"):
            rename = text(f"UPDATE {table} SET space = :folder || substring(space FROM '#.*')")
            db.execute(rename, {"folder": str(folder)})

    with own_worker(tenant, GYRUS_LOCAL_MODEL=folder):
        eventually(lambda: "downloaded" not in str(tenant.retrieve(PARAPHRASE)["warnings"]))
        reply = tenant.retrieve(PARAPHRASE)
    assert reply["warnings"] == []
    assert places(reply)[0][0] == "web/src/upload.js"
    (folder / "model.onnx").unlink()
    with own_worker(tenant, GYRUS_LOCAL_MODEL=folder):
        reply = tenant.retrieve("expired coupon")
    assert places(reply)[0][0] == "shop/pricing.py"
    assert reply["warnings"][0].startswith(f"Answered by words alone. The embedding model {folder} could not be loaded")
