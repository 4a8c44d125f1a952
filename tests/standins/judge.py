"""A loopback server that speaks the decision format as TypeSafe and OpenRouter document it.

It enforces their limits and plays their faults. It is no model: it answers by counting shared words, so nothing
measured with it says how well a real judge decides.

    with StandinJudge(latency=0.3) as judge:
        env = judge.env()  # points Gyrus at it
        judge.play("overloaded", "partial")  # the next two requests
"""

import json
import re
import threading
import time
from collections import deque
from dataclasses import dataclass

from tests.standins import judge_faults as faults
from tests.standins.judge_answers import answer, count_tokens, texts
from tests.standins.loopback import Handler, Standin

PATHS = {"/v1/systemone": "typesafe", "/api/alpha/decisions": "openrouter", "/api/v1/systemone": "openrouter"}
PRICE = 0.042 / 1e6
REQUEST_TOKENS, QUESTION_TOKENS = 261, 20
FIREWALL = re.compile(r"\bcurl\b[^\n]*https?://|/etc/passwd")


@dataclass
class Received:
    path: str
    headers: dict
    body: dict
    port: int  # the client's, which tells connections apart
    status: int | None = None
    tokens: int = 0  # billed

    @property
    def questions(self):
        return list(self.body["questions"].values())


class StandinJudge(Standin):
    def __init__(self, *, latency=0.0, requests_per_second=40, tokens_per_second=100_000):
        super().__init__(_Handler)
        self.latency = latency
        self.key = "standin-judge-key"
        self.version = "1.14"  # what the aliases stand for
        self.max_tokens, self.max_question_tokens, self.max_body_bytes = 64_000, 32_000, 32 << 20
        self.received = []
        self.outage = None  # a fault that every request gets
        self.gate = threading.Event()  # while it is cleared, requests are recorded and then held
        self.gate.set()
        self._faults, self._lock = deque(), threading.Lock()
        self._rates = (requests_per_second, tokens_per_second)
        self._levels, self._filled_at = self._rates, time.monotonic()

    def __exit__(self, *_):
        self.gate.set()
        super().__exit__()

    def url(self, dialect="typesafe"):
        return self.base_url + next(path for path, spoken in PATHS.items() if spoken == dialect)

    def env(self, dialect="typesafe"):
        return {"GYRUS_JUDGE": dialect, "GYRUS_JUDGE_URL": self.url(dialect), f"{dialect.upper()}_API_KEY": self.key}

    def play(self, *names):
        """Give the next requests these faults (see judge_faults), one each. None leaves a request alone."""
        self._faults.extend(names)

    @property
    def billed_tokens(self):
        return sum(request.tokens for request in self.received)

    def respond(self, request, size):
        """(status, headers, body), or None to hang up."""
        dialect = PATHS.get(request.path)
        with self._lock:
            self.received.append(request)
            fault = self._faults.popleft() if self._faults else self.outage
        self.gate.wait()
        if fault == "hang_up":
            return None
        if fault and fault not in faults.DAMAGE:
            return faults.error(fault, dialect)
        if refusal := self._refusal(request, dialect, size):
            return faults.error(refusal, dialect)
        state, sizes = _sizes(request.body)
        if wait := self._take(state + sum(sizes)):
            status, _, body = faults.error("rate_limited", dialect)
            return status, {"retry-after-ms": str(int(wait * 1000) + 1)}, body
        request.tokens = state + sum(sizes)
        ready_at = time.monotonic() + self.latency
        reply = self._reply(request, dialect)
        time.sleep(max(0, ready_at - time.monotonic()))
        return 200, {"x-typesafe-request-id": "standin"}, faults.DAMAGE[fault](reply) if fault else reply

    def _refusal(self, request, dialect, size):
        headers, body = request.headers, request.body
        checks = {
            "not_found": lambda: dialect is None,
            "blocked": lambda: (
                "Python-urllib" in headers.get("user-agent", "") or any(map(FIREWALL.search, texts(body)))
            ),
            "no_key": lambda: "authorization" not in headers,
            "wrong_key": lambda: headers["authorization"] != f"Bearer {self.key}",
            "body_too_big": lambda: size > self.max_body_bytes,
            "bad_encoding": lambda: "content-encoding" in headers,
            "schema": lambda: not _fits_schema(body, dialect),
            "unknown_model": lambda: not self._answering(body["model"], dialect),
            "unknown_type": lambda: any(each.get("type") not in _MOST_CRITERIA for each in request.questions),
            "too_many_options": lambda: any(
                len(each.get("criteria") or ()) > _MOST_CRITERIA[each["type"]] for each in request.questions
            ),
            "too_many_tokens": lambda: self._too_long(*_sizes(body)),
        }
        return next((name for name, failed in checks.items() if failed()), None)

    def _too_long(self, state, sizes):
        return state + max(sizes) > self.max_question_tokens or state + sum(sizes) > self.max_tokens

    def _answering(self, model, dialect):
        found = re.fullmatch(r"(~?typesafe/)?jev-(latest|preview|1\.1[34])(\.0|-\d{8})?", model)
        if not found or (found[1] and dialect == "typesafe"):
            return None
        version = found[2] if found[2][0].isdigit() else self.version
        date = {"1.13": "20260917", "1.14": "20261014"}[version]
        return f"jev-{version}.0" if dialect == "typesafe" else f"typesafe/jev-{version}-{date}"

    def _take(self, tokens):
        """Two buckets that each hold one second's worth. Gives the wait, if either is short."""
        with self._lock:
            now, wanted = time.monotonic(), (1, tokens)
            rates, elapsed = self._rates, now - self._filled_at
            levels = [min(rates[n], self._levels[n] + rates[n] * elapsed) for n in (0, 1)]
            wait = max(0, *((min(wanted[n], rates[n]) - levels[n]) / rates[n] for n in (0, 1)))
            self._levels, self._filled_at = levels if wait else [levels[n] - wanted[n] for n in (0, 1)], now
            return wait

    def _reply(self, request, dialect):
        body = request.body
        reply = {
            "model": self._answering(body["model"], dialect),
            "answers": {name: answer(body["state"], each) for name, each in reversed(body["questions"].items())},
            "usage": {"input_tokens": request.tokens, "output_tokens": 20 * len(body["questions"])},
        }
        if dialect == "openrouter":
            reply |= {"id": "standin", "provider": "TypeSafe"}
            reply["usage"]["cost"] = request.tokens * PRICE
        return reply


_MOST_CRITERIA = {"noul": 2, "choice": 255, "score": 10}


def _sizes(body):
    sizes = [QUESTION_TOKENS + count_tokens(each) for each in body["questions"].values()]
    return REQUEST_TOKENS + count_tokens(body["state"]), sizes


def _fits_schema(body, dialect):
    def fits(question):
        criteria = question.get("criteria")
        if dialect == "openrouter" and "instructions" not in question:
            return False
        if question.get("type") != "noul":
            return bool(criteria) and isinstance(criteria, list if question.get("type") == "score" else dict)
        if dialect == "openrouter":
            return "criteria" not in question or set(criteria or ()) == {"true", "false"}
        return bool(criteria or question.get("instructions"))

    questions = body.get("questions")
    whole = isinstance(body.get("model"), str) and isinstance(body.get("state"), str | dict | list)
    return whole and isinstance(questions, dict) and questions and all(map(fits, questions.values()))


class _Handler(Handler):
    def post(self):
        raw = self.read_body()
        try:
            body = dict(json.loads(raw))
        except (ValueError, TypeError):
            body = {}
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.path, headers, body, self.client_address[1])
        if not (response := self.server.standin.respond(request, len(raw))):
            self.close_connection = True
            return
        request.status, headers, body = response
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_head(request.status, {"content-type": "application/json", "content-length": len(data)} | headers)
        self.wfile.write(data)
