"""Decisions a second from one judge worker and from two, against the stand-in provider. It says nothing of a model.

python -m benchmarks.judge_throughput [--seconds N] [--latency SECONDS]
"""

import argparse
import itertools
import json
import os
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil

from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.judge import JUDGE, Judged, JudgeRequest, Noul, Priority
from gyrus_shared.queueing import queues
from gyrus_shared.queueing.calling import call
from tests.clients import Tenant
from tests.harness import Stack, eventually
from tests.standins.judge import StandinJudge

CALLERS, TENANTS = 32, 4
CANDIDATES, CODE = 100, "total = add(total, price)\n" * 30  # of one call; a passage has about this many characters
LIMITS = {"default": {}, "lifted": {"GYRUS_JUDGE_RATE": "1e6", "GYRUS_JUDGE_TOKEN_RATE": "1e9"}}

_numbers = itertools.count()


def ask(caller: Caller) -> Judged:
    """A new query each time, so the cache answers nothing."""
    questions = {
        f"c{n}": Noul(instructions={"question": "Is it?", "code": f"# {n}\n{CODE}"}) for n in range(CANDIDATES)
    }
    state = {"query": f"How is total {next(_numbers)} added up?"}
    request = JudgeRequest(
        state=state, questions=questions, repos=[], priority=Priority.QUESTION, deadline=time.time() + 40, max_cost=1
    )
    return call(JUDGE, caller, request)


def measure(callers: list[Caller], seconds: float, workers: list[psutil.Process]) -> dict[str, object]:
    def keep_asking(caller: Caller) -> list[Judged]:
        return [ask(caller) for _ in iter(lambda: time.monotonic() < started + seconds, False)]

    def cpu() -> list[float]:
        return [sum(process.cpu_times()[:2]) for process in (psutil.Process(), *workers)]

    started, before = time.monotonic(), cpu()
    with ThreadPoolExecutor(len(callers)) as threads:
        replies = [*itertools.chain.from_iterable(threads.map(keep_asking, callers))]
    taken = time.monotonic() - started
    ours, *theirs = (round((now - then) / taken, 2) for now, then in zip(cpu(), before, strict=True))
    return {
        "decisions_a_second": round(sum(len(reply.answers) for reply in replies) / taken),
        "requests_a_second": round(sum(reply.spend.calls for reply in replies) / taken, 1),
        "unjudged": Counter(reason for reply in replies for reason in reply.unjudged.values()),
        "cores_of_each_worker": theirs,
        "cores_of_callers_and_stand_in": ours,
    }


def run(stack: Stack, callers: list[Caller], env: dict[str, str], count: int, seconds: float) -> dict[str, object]:
    def live() -> int:
        return queues.redis().zcount(*queues.live_range(queues.queue_name("judge", "default"), int(queues.now())))

    with ExitStack() as running:
        log = running.enter_context((stack.home / "judges.log").open("a"))
        workers = [running.enter_context(stack.popen("serve", "judge", env=env, stderr=log)) for _ in range(count)]
        for worker in workers:
            running.callback(worker.terminate)
        eventually(lambda: live() == count)
        return measure(callers, seconds, [psutil.Process(worker.pid) for worker in workers])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--latency", type=float, default=0.3, help="of the stand-in")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder,
        Stack(Path(folder) / "home") as stack,
        StandinJudge(latency=options.latency, requests_per_second=1e6, tokens_per_second=1e9) as standin,
    ):
        servers = {"GYRUS_DATABASE_URL": stack.database_url, "GYRUS_REDIS_URL": stack.redis_url}
        os.environ.update(servers)
        callers = [Caller(tenant_id=Tenant(stack).id) for _ in range(TENANTS)] * (CALLERS // TENANTS)
        for (limit, rates), count in itertools.product(LIMITS.items(), (1, 2)):
            figures = run(stack, callers, servers | standin.env() | rates, count, options.seconds)
            print(json.dumps({"rate_limit": limit, "workers": count, **figures}), flush=True)
            standin.received.clear()


if __name__ == "__main__":
    main()
