"""Times recall through the gateway of a new stack, in one scope of many notes, with a write before every other recall.

python -m benchmarks.notes_speed [--notes 10000 100000] [--recalls N]

The notes are generated, and are put straight into Postgres. The model embeds one sentence for each topic, and a
note's vector is its topic's plus noise. The queries and the interleaved writes do go through the model. So this
measures speed, and says nothing of quality.
"""

import argparse
import itertools
import json
import os
import random
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from gyrus_memory.notes.embedding import embed
from gyrus_memory.notes.note import Note
from gyrus_memory.notes.store import editing
from gyrus_shared.embedders.model import unit
from gyrus_shared.messages.calls import Caller
from gyrus_shared.messages.notes import Tier, new_id
from gyrus_shared.settings import settings
from tests.clients import Tenant
from tests.harness import Stack
from tests.memory.searching import full_passes

AREAS = "billing search checkout login export invoice upload report payroll catalog audit mail".split()  # noqa: SIM905
PARTS = "retry cache index queue schema token limit timeout backup deploy alert lock cursor batch quota".split()  # noqa: SIM905
TOOLS = ["Postgres", "Redis", "Kafka", "Docker", "Nginx", "Terraform"]
PLAIN = "the a when because after is fails slow first only every must never we it on for with vendor night user".split()  # noqa: SIM905
TOPICS = list(itertools.product(AREAS, PARTS))
AUTHORS = 200


def sentence(rng: random.Random, topic: int) -> str:
    """About 30 words, of which a few are identifiers that follow Zipf's law. One in five states a relation."""
    area, part = TOPICS[topic]
    rare = [f"{rng.choice(PARTS)}_{int(rng.paretovariate(0.3)) % 50_000}" for _ in range(2)]
    words = [area, part, *rare, *rng.choices(PLAIN, k=22), *rng.choices(AREAS + PARTS, k=2)]
    rng.shuffle(words)
    relation = rng.choice([f"uses {rng.choice(TOOLS)}", f"depends on the {rng.choice(AREAS)} service"])
    return " ".join(words) + "." + f" The {area} service {relation}." * (rng.random() < 0.2)


def fill(tenant: Tenant, rng: random.Random, count: int) -> None:
    centres, noise = embed([" ".join(topic) for topic in TOPICS], wait=600), np.random.default_rng(0)
    start = datetime.now(UTC) - timedelta(days=30)
    for first in range(0, count, 500):
        topics = rng.choices(range(len(TOPICS)), k=min(500, count - first))
        vectors = unit(centres[topics] + 0.9 * unit(noise.standard_normal((len(topics), centres.shape[1]))))
        notes, embeddings = [], {}
        for number, topic, vector in zip(itertools.count(first), topics, vectors):
            at, author = start + timedelta(days=30) * number / count, f"author {rng.randrange(AUTHORS)}"
            fields = {"author": author, "source": "benchmark", "created_at": at, "used_at": at, "tier": Tier.SEMANTIC}
            notes.append(Note(id=new_id(), text=sentence(rng, topic), **fields))
            embeddings[notes[-1].id] = {"model": settings().local_model, "embedding": str(vector.round(4).tolist())}
        with editing(Caller(tenant_id=tenant.id)) as editor:
            editor.add(notes, embeddings)
            editor.mark_active([""])


def timed(tenant: Tenant, path: str, **body: object) -> float:
    started = time.perf_counter()
    tenant.post(path, **body)
    return time.perf_counter() - started


def stage_seconds(stack: Stack) -> dict[str, float]:
    families = text_string_to_metric_families(httpx.get(stack.metrics_url("memory"), trust_env=False).text)
    samples = (sample for family in families for sample in family.samples)
    return {each.labels["stage"]: each.value for each in samples if each.name == "gyrus_memory_recall_seconds_sum"}


def cpu_seconds(stack: Stack) -> float:
    """Of the whole stack. Unlike the clock's time, it changes little when the machine is busy."""
    return sum(sum(process.cpu_times()[:4]) for process in stack.processes())


def measure(stack: Stack, count: int, recalls: int) -> dict[str, object]:
    tenant, rng, worker = Tenant(stack), random.Random(0), psutil.Process(stack.pid("memory"))
    fill(tenant, rng, count)
    passes = full_passes(tenant)
    first = timed(tenant, "/api/memories/recall", query="billing retry")

    reader, seconds, writes, before = tenant.member("reader"), [], [], stage_seconds(stack)
    cpu_before = cpu_seconds(stack)
    for number in range(recalls):
        topic = rng.randrange(len(TOPICS))
        if number % 2:
            writes.append(timed(tenant, "/api/memories", text=sentence(rng, topic)))
        query = "why is the {} {} slow after {}".format(*TOPICS[topic], rng.choice(PARTS + TOOLS))
        seconds.append(timed(reader, "/api/memories/recall", query=query))
    stages = {
        stage: round(1000 * (total - before[stage]) / recalls, 1) for stage, total in stage_seconds(stack).items()
    }
    return {
        "recall_ms": {f"p{share}": round(1000 * np.percentile(seconds, share), 1) for share in (50, 95)},
        "cpu_ms_per_recall_with_writes": round(1000 * (cpu_seconds(stack) - cpu_before) / recalls, 1),
        "mean_ms_by_stage": stages,
        "write_p50_ms": round(1000 * np.median(writes), 1),
        "first_recall_secs": round(first, 1),
        "first_full_passes_secs": [each["seconds"] for each in passes],
        "next_full_pass_secs": full_passes(tenant)[0]["seconds"],
        "specialists": tenant.get("/api/specialists")["total"],
        "worker_rss_mb": round(worker.memory_info().rss / 1e6),
        "load_average": round(os.getloadavg()[0], 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--notes", type=int, nargs="+", default=[10_000])
    parser.add_argument("--recalls", type=int, default=200)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="gyrus-benchmark-") as folder, Stack(Path(folder, "home")) as stack:
        os.environ.update(GYRUS_HOME=str(stack.home), GYRUS_DATABASE_URL=stack.database_url)
        settings.cache_clear()
        for count in args.notes:
            print(json.dumps({"notes": count} | measure(stack, count, args.recalls), indent=2), flush=True)


if __name__ == "__main__":
    main()
