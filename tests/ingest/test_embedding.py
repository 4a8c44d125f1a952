"""Embedding is spent once, on what is wanted first, and vectors go with their text."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import text

from gyrus_ingest.embedding.backlog import Backlog
from gyrus_ingest.stages.vectors import help_embedding
from gyrus_retrieve.index.requesting import request_vectors_first
from gyrus_shared.embedders.spaces import wanted_space
from gyrus_shared.index.repos import find_repo
from gyrus_shared.jobs.job import Job
from tests.ingest.search.steps import compacted
from tests.ingest.stored import rows
from tests.inside import connected_to

KEPT = "def polish_lens(lens):\n    return lens.rub(cloth)\n"
PURGED = "def merger_with_rival(plan):\n    return plan.sign(lawyers)\n"


def spoil_vectors(tenant):
    """No model would give this one, so a vector that equals it was copied."""
    with tenant.db() as db:
        db.execute(text("UPDATE vectors SET embedding = array_fill(0.25, ARRAY[384])::halfvec"))


def test_a_moved_file_and_a_second_repository_reuse_the_tenants_vectors(tenant, repo, tmp_path):
    repo.commit({"old/optics/lens.py": KEPT})
    tenant.index(repo, embed=True)
    spoil_vectors(tenant)
    repo.commit({"old/optics/lens.py": None, "new/optics/lens.py": KEPT})
    tenant.index(repo, embed=True)
    tenant.index(repo.clone(tmp_path / "fork"), embed=True)
    assert rows(tenant, "SELECT count(*), count(DISTINCT embedding::text) FROM vectors") == [(4, 1)]


def test_a_force_push_takes_vectors_and_paths_with_it(tenant, repo):
    kept = repo.commit({"lens.py": KEPT})
    repo.commit({"lens.py": f"{KEPT}\n\n{PURGED * 9}", "secret_deal.py": PURGED})
    tenant.index(repo, embed=True)
    repo.git("reset", "--hard", kept)
    tenant.index(repo, embed=True)
    compacted(tenant)
    assert rows(tenant, "SELECT path FROM vectors") == [("lens.py",)]
    assert rows(tenant, "SELECT path FROM embedded_files") == [("lens.py",)]
    assert tenant.retrieve("cleaning the glass of a camera")["evidence"][0]["symbol"] == "polish_lens"


def test_a_recent_branch_gets_vectors(tenant, repo):
    repo.clock = int(datetime.now(UTC).timestamp()) - 86_400
    repo.commit({"lens.py": KEPT})
    repo.switch("feature", "main")
    repo.commit({"deal.py": PURGED})
    repo.switch("main")
    tenant.index(repo, embed=True)
    compacted(tenant)
    tenant.settled("project")
    assert sorted(rows(tenant, "SELECT path FROM vectors")) == [("deal.py",), ("lens.py",)]


def held_job(tenant, repo_id, kind, key, lane="vectors"):
    """One that the test has, and no worker."""
    insert = """
        INSERT INTO jobs (repo_id, kind, key, lane, priority, lease, lease_until)
        VALUES (:repo, :kind, :key, :lane, 3, gen_random_uuid(), now() + interval '1 hour') RETURNING id, lease, round
    """
    [(job_id, lease, job_round)] = rows(tenant, insert, repo=repo_id, kind=kind, key=key, lane=lane)
    return Job(job_id, tenant.id, kind, repo_id, key, job_round, 1, None, None, timedelta(0), lease)


def backlog_of(stack, tenant):
    with connected_to(stack), tenant.db() as db:
        backlog = Backlog(find_repo(db, None), wanted_space(local_only=True), is_past=False)
        backlog.fill(db)
    return backlog


def test_a_push_adds_only_its_own_files_to_the_backlog(stack, tenant, repo):
    repo.commit({f"m{number}.py": KEPT for number in range(5)})
    tenant.index(repo)
    backlog_of(stack, tenant)
    rows(tenant, "DELETE FROM vector_backlog RETURNING path")
    repo.commit({"m3.py": PURGED})
    tenant.index(repo)
    backlog_of(stack, tenant)
    assert rows(tenant, "SELECT path FROM vector_backlog") == [("m3.py",)]


def test_jobs_share_a_backlog_in_which_questions_and_then_source_come_first(stack, tenant, repo):
    repo.commit({"README.md": "# Lenses\n", "a.py": KEPT, "b.py": KEPT, "tests/test_a.py": "def test_a():\n    pass\n"})
    tenant.index(repo)
    backlog = backlog_of(stack, tenant)
    one, other = (held_job(tenant, backlog.repo.id, "embedding_helper", f"vectors {number}") for number in (1, 2))
    with connected_to(stack):
        request_vectors_first(backlog.repo, ["tests/test_a.py"])

    def taken(job):
        with tenant.db() as db:
            return [each.path for each in backlog.take(db, job, 2)]

    assert taken(one) == ["tests/test_a.py", "a.py"]
    assert taken(other) == ["b.py", "README.md"]
    assert taken(other) == []
    rows(tenant, "DELETE FROM jobs WHERE id = :id RETURNING id", id=one.id)
    assert taken(other) == ["tests/test_a.py", "a.py"]


def test_a_helper_embeds_only_while_the_stage_is_under_way(stack, tenant, repo):
    repo.commit({"lens.py": KEPT})
    tenant.index(repo)
    repo_id = backlog_of(stack, tenant).repo.id

    def help_once():
        with connected_to(stack):
            help_embedding(held_job(tenant, repo_id, "embedding_helper", "vectors 1"))
        return rows(tenant, "SELECT path FROM vectors")

    assert help_once() == []
    held_job(tenant, repo_id, "vectors", "")
    assert help_once() == [("lens.py",)]
