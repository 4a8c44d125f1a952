"""Clients that ask one question after another, over REST or MCP, and what they saw."""

import itertools
import json
import random
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple
from urllib.parse import urlsplit

from benchmarks.load.company import REPOSITORIES, TENANTS, Company

HEADERS = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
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
    """With threads and http.client, which take the least from the cores that they share with the stack."""
    drawing = threading.Lock()

    def keep_asking(asker: Asker) -> list[Outcome]:
        outcomes = []
        with closing(HTTPConnection(urlsplit(url).netloc, timeout=120)) as connection:
            while True:
                with drawing:
                    if until():
                        return outcomes
                    question = next(asker.questions)
                outcome, wait = _ask(connection, asker, question)
                outcomes.append(outcome)
                if wait:
                    connection.close()  # as the gateway would, while it lies idle
                time.sleep(asker.pause + wait)

    with ThreadPoolExecutor(len(askers)) as threads:
        return [outcome for outcomes in threads.map(keep_asking, askers) for outcome in outcomes]


def for_seconds(seconds: float) -> Callable[[], bool]:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def _ask(connection: HTTPConnection, asker: Asker, question: Question) -> tuple[Outcome, float]:
    """Also gives how long the reply says to wait."""
    path, body = "/api/retrieve", question._asdict()
    if asker.over_mcp:
        call = {"name": "retrieve", "arguments": body}
        path, body = "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    started = time.monotonic()
    try:
        connection.request("POST", path, json.dumps(body), HEADERS | {"Authorization": f"Bearer {asker.key}"})
        reply = connection.getresponse()
        content = reply.read()
    except (OSError, HTTPException) as error:
        return Outcome(question.repo, time.monotonic(), time.monotonic() - started, type(error).__name__), 1
    ended, status, has_evidence = time.monotonic(), str(reply.status), b'"evidence":[{' in content
    if reply.status == 200 and asker.over_mcp:
        result = json.loads(content.rpartition(b"\ndata: ")[2])["result"]
        text = result["content"][0]["text"]
        status, has_evidence = f"tool error: {text[:60]}" if result["isError"] else status, "\n[1] " in text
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
