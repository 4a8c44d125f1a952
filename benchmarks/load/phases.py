"""The experiments: steady load, the same beside a large indexing job, far too much, and a hot repository."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.load.company import KEYS_EACH, LARGE, REPOSITORIES, TENANTS, Company
from benchmarks.load.footprint import cpu_seconds, memory_every
from benchmarks.load.traffic import Asker, Outcome, Questions, for_seconds, percentiles, put_load, summary
from tests.clients import Operator
from tests.harness import eventually

Figures = dict[str, object]

CROWD = 800
HOT, *OTHERS = REPOSITORIES


def everyone(company: Company, questions: Questions) -> list[Asker]:
    """A client for each key; every other one speaks MCP."""
    return [
        Asker(key, questions.of(tenant), over_mcp=number % 2 == 1)
        for tenant, keys in enumerate(company.keys)
        for number, key in enumerate(keys)
    ]


def steady(company: Company, questions: Questions, seconds: float) -> Figures:
    before = cpu_seconds(company)
    with memory_every(seconds / 10, company) as memory:
        outcomes = put_load(company.stack.url, everyone(company, questions), for_seconds(seconds))
    spent = {part: now - before[part] for part, now in cpu_seconds(company).items()}
    each = {part: round(1000 * total / len(outcomes), 1) for part, total in spent.items()}
    return summary(outcomes) | {"cpu_ms_a_question": each, "megabytes_at_each_tenth": memory}


def while_indexing(company: Company, questions: Questions, seconds: float) -> Figures:
    """The load stops early if the indexing ends, so that every question meets it."""
    admin, time_is_up, next_look = company.admin(0), for_seconds(seconds), 0.0
    status = admin.post("/api/repos", source=company.forge.clone_url(LARGE))

    def is_over() -> bool:
        nonlocal status, next_look
        if time.monotonic() > next_look:
            status, next_look = admin.get(f"/api/repos/{LARGE}"), time.monotonic() + 10
        return time_is_up() or not status["pending"]

    try:
        outcomes = put_load(company.stack.url, everyone(company, questions), is_over)
    finally:
        admin.delete(f"/api/repos/{LARGE}")
    progress = {job["stage"]: f"{job['state']}, {job['done']} of {job['total']}" for job in status["jobs"]}
    return summary(outcomes) | {"indexing": progress}


def past_capacity(company: Company, questions: Questions, seconds: float) -> Figures:
    """REST alone, where a refusal has a status. Clients wait as long as a refusal tells them."""
    keys = [(tenant, key) for tenant, keys in enumerate(company.keys) for key in keys]
    crowd = [Asker(key, questions.of(tenant)) for tenant, key in keys * (CROWD // (TENANTS * KEYS_EACH))]
    outcomes = put_load(company.stack.url, crowd, for_seconds(seconds))
    refused = [each.seconds for each in outcomes if each.status != "200"]
    after = put_load(company.stack.url, everyone(company, questions), for_seconds(seconds / 4))
    return summary(outcomes) | {"refusals": percentiles(refused) if refused else None, "just_after": summary(after)}


def hot_repository(company: Company, questions: Questions, seconds: float) -> Figures:
    """How long a trickle of questions to other repositories waits for a worker, while 32 clients flood one."""
    trickle = [Asker(keys[0], questions.of(tenant, OTHERS), pause=1) for tenant, keys in enumerate(company.keys)]
    flood = [Asker(key, questions.of(0, [HOT])) for key in company.keys[0] * TENANTS]

    def others(askers: list[Asker]) -> Figures:
        outcomes = put_load(company.stack.url, askers, for_seconds(seconds))
        theirs = [each for each in outcomes if each.repo != HOT]
        return {"queue": percentiles(_queue_seconds(company, theirs)), "whole": summary(theirs)}

    figures = {"no_flood": others(trickle), "flood_in_the_same_pool": others(trickle + flood)}
    with _own_pool(company):
        return figures | {"flood_in_its_own_pool": others(trickle + flood)}


@contextmanager
def _own_pool(company: Company) -> Iterator[None]:
    stack, pool = company.stack, f"hot-{secrets.token_hex(2)}"
    admin, operator = company.admin(0), Operator(stack)
    place = f"/api/operator/tenants/{admin.get('/api/me')['tenant']}/repos/{HOT}"
    with company.retrieve_worker(pool):
        try:
            operator.patch(place, pool=pool)
            eventually(lambda: admin.http.post("/api/retrieve", json={"question": "x", "repo": HOT}).is_success)
            yield
        finally:
            operator.patch(place, pool="default")


def _queue_seconds(company: Company, outcomes: list[Outcome]) -> list[float]:
    """The worker logs it under the request's id."""
    wanted = {each.request_id for each in outcomes}
    lines = company.stack.json("logs", "retrieve", "--lines=100000")["retrieve"]
    entries = [json.loads(line) for line in lines if '"waited"' in line]
    return [entry["waited"] for entry in entries if entry["request_id"] in wanted]
