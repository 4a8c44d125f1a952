"""The HNSW index of file vectors against an exact scan, as the service role and among other people's rows."""

import numpy as np
import pytest
from sqlalchemy import text

from gyrus_retrieve.choosing import by_meaning
from gyrus_shared.database import fetch_binary
from gyrus_shared.embedders.model import unit
from gyrus_shared.search.summaries import WIDTH, folded
from tests.clients import Tenant
from tests.gateway.access.steps import add_rows_for

SPACE, FILES = "model#1", {"crowd": 1200, "granted": 150, "secret": 150}
TOPICS = 12  # real vectors vary along far fewer directions than they have numbers

ADD = """
    WITH version AS (
        INSERT INTO file_versions (repo_id, path, blob, variant, number) VALUES (:repo, :path, '', '', :number)
    )
    INSERT INTO file_vectors (repo_id, number, space, path, embedding)
    VALUES (:repo, :number, :space, :path, CAST(CAST(:vector AS real[]) AS halfvec))
"""


def vectors(seed, count):
    directions = np.random.default_rng(0).standard_normal((TOPICS, WIDTH), np.float32)
    return unit(np.random.default_rng(seed).standard_normal((count, TOPICS), np.float32) @ directions)


def fill(tenant, name):
    """Gives its id and its vectors."""
    add_rows_for(tenant, name)
    matrix = vectors(list(name.encode()), FILES[name])
    with tenant.db() as db:
        repo = db.scalar(text("SELECT id FROM repos WHERE name = :name"), {"name": name})
        common = {"repo": repo, "space": SPACE}
        rows = [{**common, "number": n, "path": str(n), "vector": row} for n, row in enumerate(matrix.tolist())]
        db.execute(text(ADD), rows)
    return repo, matrix


@pytest.fixture(scope="module")
def filled(stack):
    other, team = Tenant(stack), Tenant(stack)
    yield team, {"crowd": fill(other, "crowd"), "granted": fill(team, "granted"), "secret": fill(team, "secret")}
    for tenant in (other, team):
        with tenant.db() as db:
            db.execute(text("DELETE FROM repos"))


@pytest.fixture
def db(filled):
    """As a key with one grant. So few rows would be sorted, were that allowed."""
    team, repos = filled
    with team.db() as db:
        db.execute(text(f"SET LOCAL enable_sort = off; SET LOCAL gyrus.repos = '{{{repos['granted'][0]}}}'"))
        yield db


def test_row_level_security_lets_the_index_be_used(db, filled):
    parameters = vectors(1, 1)[0].tolist(), SPACE, [filled[1]["granted"][0]]
    assert "file_vectors_by_nearness" in str(fetch_binary(db, f"EXPLAIN {by_meaning.NEAREST}", parameters))
    assert "file_vectors_by_nearness" not in str(fetch_binary(db, f"EXPLAIN {by_meaning.EXACTLY_NEAREST}", parameters))


@pytest.mark.parametrize("way", ["iterative", "giving up"])
def test_a_selective_filter_hides_no_neighbour_and_shows_no_stranger(db, filled, monkeypatch, way):
    if way == "iterative":
        monkeypatch.setattr(by_meaning, "EXACTLY_NEAREST", "the index must be enough")
    else:
        db.execute(text("SET LOCAL hnsw.max_scan_tuples = 1"))
    repos = filled[1]
    granted, matrix = repos["granted"]
    for question in vectors(2, 5):
        found = by_meaning.nearest_files(db, SPACE, [repo for repo, _ in repos.values()], question)
        assert {each.repo_id for each in found} == {granted}
        exact = np.sort(matrix @ question)[::-1][:20]
        assert [each.cosine for each in found[:20]] == pytest.approx(exact, abs=0.002)


@pytest.mark.parametrize(("width", "error"), [(256, 1e-5), (WIDTH, 1e-5), (1024, 0.15), (4096, 0.15)])
def test_folding_keeps_cosines(width, error):
    one, noise = unit(np.random.default_rng(0).standard_normal((2, width), np.float32))
    for other in (noise, unit(one + noise)):
        assert folded(one) @ folded(other) == pytest.approx(one @ other, abs=error)
