"""Claims, leases and the runner, in a pool that no worker of the stack serves."""

import queue
import secrets
import threading
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from gyrus_shared.database import transaction
from gyrus_shared.jobs import runner
from gyrus_shared.jobs.job import Job, LeaseLost
from gyrus_shared.jobs.kinds import STAGES, JobKind, Lane
from gyrus_shared.jobs.queue import enqueue, revoke_lease, schedule
from gyrus_shared.jobs.runner import LaneRunner, running_jobs
from gyrus_shared.messages.repos import Stage
from gyrus_shared.queueing.periodic import Every, run_on_tick
from gyrus_shared.slots import Slots
from gyrus_shared.tables.index import repos
from gyrus_shared.tables.jobs import jobs
from tests.clients import Tenant
from tests.harness import eventually
from tests.ingest.stored import rows

PACK, COLLECT = JobKind("pack", Lane.INDEX), JobKind("collect", Lane.INDEX, priority=5)
HOUR = timedelta(hours=1)


class Project:
    def __init__(self, tenant, pool, tip="0" * 40):
        self.tenant, row = tenant, {"name": secrets.token_hex(4), "source": "/nowhere", "pool": pool, "tip": tip}
        with transaction(tenant.id) as db:
            self.id = db.scalar(repos.insert().values(row).returning(repos.c.id))

    def ask(self, kind, *keys):
        for key in keys or [""]:
            with transaction(self.tenant.id) as db:
                enqueue(db, kind, self.id, key)

    def change_jobs(self, **values):
        with transaction(self.tenant.id) as db:
            db.execute(jobs.update().where(jobs.c.repo_id == self.id).values(values))

    def job(self):
        with transaction(self.tenant.id) as db:
            return db.execute(select(jobs).where(jobs.c.repo_id == self.id)).one()


@pytest.fixture
def pool():
    return f"pool-{secrets.token_hex(4)}"


@pytest.fixture
def project(tenant, pool):
    return Project(tenant, pool)


def claim_all(pool):
    return list(iter(lambda: Job.claim(Lane.INDEX, pool), None))


def finish(job, **options):
    with job.transaction() as db:
        job.finish(db, **options)


def test_tenants_take_turns_and_a_repositorys_keyed_jobs_run_side_by_side(stack, project, pool):
    project.ask(PACK, "a", "b", "c")
    Project(Tenant(stack), pool).ask(PACK, "theirs")
    assert [job.key for job in claim_all(pool)] == ["a", "theirs", "b", "c"]


def test_a_repositorys_other_jobs_run_one_at_a_time_by_priority(project, pool):
    project.ask(COLLECT)
    project.ask(PACK)
    [first] = claim_all(pool)
    assert first.kind == "pack"
    finish(first)
    assert [job.kind for job in claim_all(pool)] == ["collect"]


def test_a_job_is_claimed_only_in_its_pool_and_not_for_a_tenant_that_is_passed_over(tenant, project, pool):
    project.ask(PACK)
    assert Job.claim(Lane.INDEX, f"{pool}-other") is None
    assert Job.claim(Lane.INDEX, pool, [tenant.id]) is None
    assert Job.claim(Lane.INDEX, pool).repo_id == project.id


def test_less_urgent_jobs_wait_until_new_repositories_are_searchable(tenant, project, pool):
    project.ask(COLLECT)
    Project(tenant, pool, tip=None).ask(STAGES[Stage.TIP])
    [tip] = claim_all(pool)
    finish(tip)
    assert [job.kind for job in claim_all(pool)] == ["collect"]


@pytest.mark.parametrize("how", ["claimed again", "displaced", "revoked"])
def test_a_worker_that_has_lost_its_lease_commits_nothing(tenant, project, pool, how):
    project.ask(COLLECT)
    [stalled] = claim_all(pool)
    if how == "revoked":
        with transaction(tenant.id) as db:
            revoke_lease(db, jobs.c.id == stalled.id)
    else:
        project.change_jobs(lease_until=func.now())
        if how == "displaced":
            project.ask(PACK)
        assert len(claim_all(pool)) == 1
    with pytest.raises(LeaseLost), stalled.transaction() as db:
        db.execute(repos.update().values(default_branch="written late"))
    assert rows(tenant, "SELECT default_branch FROM repos") == [(None,)]


def test_a_request_made_during_a_run_is_not_lost(project, pool):
    project.ask(PACK)
    [running] = claim_all(pool)
    project.ask(PACK)
    assert claim_all(pool) == []
    finish(running, again_in=HOUR)
    [again] = claim_all(pool)
    finish(again)
    assert claim_all(pool) == []


def test_a_recurring_job_rests_until_its_time(tenant, project, pool):
    with transaction(tenant.id) as db:
        schedule(db, PACK, project.id, first_in=HOUR)
    for _ in range(2):
        assert claim_all(pool) == []
        assert project.job().state == "done"
        project.change_jobs(due_at=func.now())
        [job] = claim_all(pool)
        assert job.attempts == 1
        finish(job, again_in=HOUR)


def test_a_request_wakes_a_worker_without_a_sweep(monkeypatch, project, pool):
    monkeypatch.setattr(runner, "SWEEP_SECONDS", 3600)
    started = queue.Queue()
    with running_jobs([LaneRunner({PACK: started.put}, Slots(1, 1), pool=pool)]):

        def two_have_run():  # the first may be found by the sweep with which a worker starts
            project.ask(PACK)
            return started.qsize() >= 2

        eventually(two_have_run)
        eventually(lambda: project.job().state == "done")


def test_a_job_that_crashes_is_tried_again(project, pool):
    errors = []

    def crash_once(job):
        errors.append(job.error)
        assert job.attempts > 1

    project.ask(PACK)
    with running_jobs([LaneRunner({PACK: crash_once}, Slots(1, 1), pool=pool)]):
        eventually(lambda: project.job().state == "done")
    assert errors == [None, "It failed with AssertionError. `gyrus logs` has the details."]


def test_a_stopping_worker_hands_its_jobs_back(monkeypatch, project, pool):
    monkeypatch.setattr(runner, "STOP_SECONDS", 0)
    started, over = queue.Queue(), threading.Event()

    def endless(job):
        started.put(threading.current_thread())
        over.wait()

    project.ask(PACK)
    with running_jobs([LaneRunner({PACK: endless}, Slots(1, 1), pool=pool)]):
        thread = started.get(timeout=90)
    assert [job.attempts for job in claim_all(pool)] == [1]
    over.set()
    thread.join()  # while it still has a database


def test_a_tick_runs_only_the_tasks_for_one_worker_and_no_sooner_than_they_are_due():
    ran = []

    def on_one():
        ran.append("one")

    tasks = [Every(3600, on_one, on_one_worker=True), Every(3600, lambda: ran.append("each"))]
    run_on_tick(tasks)
    run_on_tick(tasks)
    assert ran == ["one"]
