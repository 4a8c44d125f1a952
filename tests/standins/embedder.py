"""A loopback server that speaks Voyage's and DeepInfra's embedding formats, with their limits and faults.

It is no model: a vector is a hash of the text's words, so nothing measured with it says how well a real one ranks.
Like many real ones, it gives unrelated texts a high cosine, and vectors that are not of unit length.

    with StandinEmbedder() as embedder:
        env = embedder.env("voyage")  # points Gyrus at it
        embedder.play(Refuse(429, headers={"Retry-After": 1}))  # the next request
        embedder.outage = Refuse(503)  # every request
"""

import base64
import json
import math
import re
import zlib
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from tests.standins.loopback import Handler, Standin

DIALECTS = {"/v1/embeddings": "voyage", "/v1/openai/embeddings": "openai"}
MODELS = {"voyage": "voyage-code-4", "openai": "Qwen/Qwen3-Embedding-8B"}
CHARS_PER_TOKEN = 4

_FIELDS = {
    "voyage": {"model", "input", "input_type", "truncation", "output_dimension", "output_dtype", "encoding_format"},
    "openai": {"model", "input", "dimensions", "encoding_format"},
}


@dataclass
class Refuse:
    status: int
    message: object = "No."
    headers: dict = field(default_factory=dict)
    page: str | None = None  # a body that is not JSON


@dataclass
class Reply:
    spoil: Callable = lambda reply: None  # changes the body in place
    after: Callable = lambda: None  # what it waits for first
    dropped: bool = False  # the connection closes half way


@dataclass
class Received:
    dialect: str
    key: str
    body: dict
    status: int | None = None

    @property
    def texts(self):
        return [self.body["input"]] if isinstance(self.body["input"], str) else self.body["input"]

    @property
    def tokens(self):
        return sum(map(tokens_in, self.texts))


def tokens_in(text):
    return len(text) // CHARS_PER_TOKEN + 1


def vector_of(text, dimensions=1024):
    vector = np.zeros(dimensions, np.float32)
    for word in set(re.findall(r"[A-Za-z][a-z]{3,}", text.rpartition("\nQuery:")[2])):
        vector[1 + zlib.crc32(word.lower()[:5].encode()) % (dimensions - 1)] = 1
    vector[0] = 2 * max(1, np.linalg.norm(vector))
    return vector


class StandinEmbedder(Standin):
    def __init__(self):
        super().__init__(_Handler)
        self.key = "standin-embedder-key"
        self.reset()

    def reset(self):
        self.received, self.script, self.outage = [], deque(), None
        self.batch_texts, self.batch_tokens, self.text_tokens = {"voyage": 1000, "openai": 1024}, 320_000, 32_000
        self.dimensions = None  # a number that it gives whatever it is asked for
        self.takes_dimensions = True
        self.minute_tokens = math.inf  # a request with more is always over the rate limit

    def url(self, name):
        return f"{self.base_url}/v1{'' if name == 'voyage' else '/openai'}"

    def env(self, name):
        model = {"GYRUS_EMBEDDER_MODEL": MODELS["openai"]} if name == "openai-compatible" else {}
        return {
            "GYRUS_EMBEDDER": name,
            "GYRUS_EMBEDDER_URL": self.url(name),
            "GYRUS_EMBEDDER_API_KEY": self.key,
        } | model

    def play(self, *responses):
        self.script.extend(responses)

    @property
    def embedded(self):
        return [text for request in self.received if request.status == 200 for text in request.texts]

    def respond(self, request):
        self.received.append(request)
        if response := self.outage or self._objection(request):
            return response
        if request.tokens > self.minute_tokens:
            return Refuse(429)
        with suppress(IndexError):
            return self.script.popleft()
        return Reply()

    def answer(self, request):
        body, voyage = request.body, request.dialect == "voyage"
        size = self.dimensions or body.get("output_dimension") or body.get("dimensions") or (1024 if voyage else 4096)
        data = []
        for index, text in enumerate(request.texts):
            vector, packed = vector_of(text, size), body.get("encoding_format") == "base64"
            embedding = base64.b64encode(vector.astype("<f4").tobytes()).decode() if packed else vector.tolist()
            data.append({"object": "embedding", "index": index, "embedding": embedding})
        usage = {"total_tokens": request.tokens} | ({} if voyage else {"prompt_tokens": request.tokens})
        return {"object": "list", "model": body["model"], "data": data, "usage": usage}

    def _objection(self, request):
        if request.key != self.key:
            return Refuse(401, f"Provided API key is invalid: {request.key}")
        if request.body.get("model") != MODELS[request.dialect]:
            return Refuse(400 if request.dialect == "voyage" else 404, f"Model {request.body['model']} is unknown.")
        if unknown := request.body.keys() - _FIELDS[request.dialect]:
            return Refuse(400, f"Argument {unknown.pop()} is not supported.")
        if not request.texts or not all(request.texts):
            return Refuse(400, "Input cannot be empty.")
        return self._voyage_objection(request) if request.dialect == "voyage" else self._openai_objection(request)

    def _voyage_objection(self, request):
        body, most = request.body, self.batch_texts["voyage"]
        rules = {
            "input_type must be query or document.": body.get("input_type") in (None, "query", "document"),
            "encoding_format must be base64.": body.get("encoding_format") in (None, "base64"),
            "output_dimension is not supported.": body.get("output_dimension") in (None, 256, 512, 1024, 2048),
            f"The batch size limit is {most}.": len(request.texts) <= most,
            f"The max allowed tokens per submitted batch is {self.batch_tokens}.": request.tokens <= self.batch_tokens,
        }
        return next((Refuse(400, rule) for rule, kept in rules.items() if not kept), None)

    def _openai_objection(self, request):
        if len(request.texts) > (most := self.batch_texts["openai"]):
            problem = {
                "loc": ["body", "input"],
                "msg": f"List should have at most {most} items",
                "input": request.texts,
            }
            return Refuse(422, [problem])
        if max(map(tokens_in, request.texts)) > self.text_tokens:
            return Refuse(400, f"This model's maximum context length is {self.text_tokens} tokens.")
        if "dimensions" in request.body and not self.takes_dimensions:
            return Refuse(400, "This model does not support specifying dimensions.")
        return None


class _Handler(Handler):
    def post(self):
        embedder, body = self.server.standin, json.loads(self.read_body())
        request = Received(DIALECTS.get(self.path), self.headers.get("Authorization", "").removeprefix("Bearer "), body)
        response = embedder.respond(request) if request.dialect else Refuse(404, page="Not Found")
        if isinstance(response, Refuse):
            plain = request.dialect == "voyage" or response.status == 422
            error = {"detail": response.message} if plain else {"error": {"message": response.message}}
            self._send(request, response.status, response.page or json.dumps(error), response.headers)
        else:
            response.after()
            response.spoil(reply := embedder.answer(request))
            self._send(request, 200, json.dumps(reply), {}, dropped=response.dropped)

    def _send(self, request, status, text, headers, *, dropped=False):
        request.status, body, self.close_connection = status, text.encode(), dropped
        self.send_head(status, {"Content-Type": "application/json", "Content-Length": len(body)} | headers)
        self.wfile.write(body[: len(body) // 2] if dropped else body)
