"""Clients that ask one question after another, over REST or MCP, and what they saw."""

import asyncio
import itertools
import json
import random
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import httpx

from benchmarks.load.company import REPOSITORIES, TENANTS, Company

WORDINGS = (
    "Where does the code do this: {}, and what about {}?",
    "Which functions are involved in {}? How does that relate to {}?",
    "I need to understand {}; also {}.",
    "What would I have to touch for {}, and which tests cover {}?",
    "Why was this changed: {}? Did it come with {}?",
)


class Question(NamedTuple):
    repo: str
    at: str
    question: str


class Outcome(NamedTuple):
    repo: str
    ended: float  # on the clock of time.monotonic
    seconds: float
    status: str  # HTTP's, or what else went wrong
    request_id: str = ""
    has_evidence: bool = False


class Questions:
    """None comes twice, and a tenant hears a clause again only when its repository has no other left."""

    def __init__(self, company: Company, commits_each: Sequence[int]) -> None:
        self._random, self._asked = random.Random(0), set[str]()
        places = itertools.product(range(TENANTS), REPOSITORIES)
        self._commits, self._subjects = {}, {}
        for (tenant, repo), count in zip(places, commits_each, strict=True):
            self._commits[tenant, repo] = company.commits(repo, count)
            self._subjects[tenant, repo] = itertools.cycle(company.subjects(repo, seed=tenant))

    def of(self, tenant: int, repos: Sequence[str] = REPOSITORIES) -> Iterator[Question]:
        while True:
            repo = self._random.choice(repos)
            text = self._random.choice(WORDINGS).format(*itertools.islice(self._subjects[tenant, repo], 2))
            if text not in self._asked:
                self._asked.add(text)
                yield Question(repo, self._random.choice(self._commits[tenant, repo]), text)


class Asker(NamedTuple):
    key: str
    questions: Iterator[Question]
    over_mcp: bool = False
    pause: float = 0  # between a reply and the next question


def put_load(url: str, askers: Sequence[Asker], until: Callable[[], bool]) -> list[Outcome]:
    outcomes: list[Outcome] = []

    async def keep_asking(asker: Asker) -> None:
        headers = {"Authorization": f"Bearer {asker.key}", "Accept": "application/json, text/event-stream"}
        async with httpx.AsyncClient(base_url=url, headers=headers, timeout=120, trust_env=False, verify=False) as http:
            while not until():
                outcome, wait = await _ask(http, next(asker.questions), asker.over_mcp)
                outcomes.append(outcome)
                await asyncio.sleep(asker.pause + wait)

    async def all_together() -> None:
        await asyncio.gather(*map(keep_asking, askers))

    asyncio.run(all_together())
    return outcomes


def for_seconds(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


async def _ask(http: httpx.AsyncClient, question: Question, over_mcp: bool) -> tuple[Outcome, float]:
    """Also gives how long the reply says to wait."""
    call = {"name": "retrieve", "arguments": question._asdict()}
    path, body = "/api/retrieve", question._asdict()
    if over_mcp:
        path, body = "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    started = time.monotonic()
    try:
        reply = await http.post(path, json=body)
    except httpx.TransportError as error:
        return Outcome(question.repo, time.monotonic(), time.monotonic() - started, type(error).__name__), 1
    ended, status, has_evidence = time.monotonic(), str(reply.status_code), False
    if reply.is_success and over_mcp:
        result = json.loads(reply.text.rpartition("\ndata: ")[2])["result"]
        text = result["content"][0]["text"]
        status, has_evidence = f"tool error: {text[:60]}" if result["isError"] else status, "\n[1] " in text
    elif reply.is_success:
        has_evidence = b'"evidence":[{' in reply.content  # parsing it all would take cores from the stack
    outcome = Outcome(question.repo, ended, ended - started, status, reply.headers["x-request-id"], has_evidence)
    return outcome, float(reply.headers.get("retry-after", 0))


def summary(outcomes: Sequence[Outcome]) -> dict[str, object]:
    answered = [each for each in outcomes if each.status == "200"]
    seconds = max(each.ended for each in outcomes) - min(each.ended - each.seconds for each in outcomes)
    return {
        "statuses": dict(Counter(each.status for each in outcomes)),
        "answered_a_second": round(len(answered) / seconds, 1),
        "with_evidence": round(statistics.mean(each.has_evidence for each in answered), 3),
        **percentiles([each.seconds for each in answered]),
    }


def percentiles(seconds: Sequence[float]) -> dict[str, float]:
    cuts = statistics.quantiles(seconds, n=100, method="inclusive")
    return {f"p{place}_ms": round(1000 * cuts[place - 1], 1) for place in (50, 95, 99)}
