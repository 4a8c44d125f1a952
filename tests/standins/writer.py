"""A loopback server that speaks OpenAI's chat completions and Anthropic's messages, with their limits and faults.

It is no model: it says what it is told to, or else recites the first excerpt, so nothing measured with it says how
well a real writer answers.

    with StandinWriter() as writer:
        env = writer.env("anthropic")  # points Gyrus at it
        writer.play(Refuse(529), Reply("It retries [1]."))  # the next two requests
"""

import json
import re
import select
import threading
from collections import deque
from dataclasses import dataclass, field

from tests.standins.loopback import Handler, Standin
from tests.standins.writer_streams import PING, STOP_REASONS, AnthropicStream, OpenAIStream, error_body

DIALECTS = {"/v1/chat/completions": "openai", "/v1/messages": "anthropic"}
MODEL = "standin-writer"
INPUT_PRICE, OUTPUT_PRICE = 2, 10
CHARS_PER_TOKEN = 4


@dataclass
class Reply:
    """`end` is a key of STOP_REASONS, or how the stream goes wrong after the text:

    error (an error event), eof (a clean end with no stop reason), drop (a broken connection), garbage,
    silence, pings (and nothing else), or hold (silence until the test sets `Received.resume`).
    """

    text: str | None = None
    end: str = "complete"
    reasoning: str = ""
    reasoning_field: str = "reasoning_content"
    usage: bool = True
    billing: dict = field(default_factory=dict)  # OpenRouter's further fields of `usage`
    obeys_limit: bool = True
    unknown_event: bool = True  # clients are told to expect new kinds


@dataclass
class Refuse:
    status: int
    message: str = "No."
    code: str | None = None
    headers: dict = field(default_factory=dict)
    page: str | None = None  # a body that is not JSON


@dataclass
class Received:
    dialect: str
    headers: dict
    body: dict
    status: int | None = None
    output_tokens: int = 0
    resume: threading.Event = field(default_factory=threading.Event)
    abandoned: bool = False  # the client hung up first

    @property
    def prompt(self):
        return "\n".join([self.body.get("system", ""), *(message["content"] for message in self.body["messages"])])

    @property
    def input_tokens(self):
        return len(self.prompt) // CHARS_PER_TOKEN

    @property
    def max_tokens(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")


class StandinWriter(Standin):
    def __init__(self):
        super().__init__(_Handler)
        self.key, self.url = "standin-writer-key", f"{self.base_url}/v1"
        self.reset()

    def reset(self):
        self.received, self._script, self.context = [], deque(), 200_000
        self.improvise = lambda _request: Reply()  # answers once the script has run out

    def env(self, name="openai-compatible"):
        settings = {"URL": self.url, "MODEL": MODEL, "API_KEY": self.key}
        settings |= {"INPUT_PRICE": str(INPUT_PRICE), "OUTPUT_PRICE": str(OUTPUT_PRICE)}
        return {"GYRUS_WRITER": name} | {f"GYRUS_WRITER_{setting}": value for setting, value in settings.items()}

    def play(self, *responses):
        self._script.extend(responses)

    def respond(self, request):
        self.received.append(request)
        return self._objection(request) or (self._script.popleft() if self._script else self.improvise(request))

    def _objection(self, request):
        body, headers = request.body, request.headers
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key != self.key:
            return Refuse(401, f"Incorrect API key provided: {key}")
        if body.get("model") != MODEL:
            return Refuse(404, f"model: {body.get('model')}", "model_not_found")
        if rule := _broken_rule(request):
            return Refuse(400, rule)
        if request.dialect == "anthropic" and request.input_tokens > self.context:
            return Refuse(400, f"prompt is too long: {request.input_tokens} tokens > {self.context} maximum")
        if request.dialect == "openai" and request.input_tokens + (request.max_tokens or 0) > self.context:
            return Refuse(400, f"The maximum context length is {self.context} tokens.", "context_length_exceeded")
        return None


def _broken_rule(request):
    body, version = request.body, request.headers.get("anthropic-version")
    rules = {"messages: required": body.get("messages"), "this stand-in only streams": body.get("stream")}
    if request.dialect == "openai":
        rules["give one limit of tokens"] = not {"max_tokens", "max_completion_tokens"} <= body.keys()
    else:
        sampling = body.keys() & {"temperature", "top_p", "top_k"}
        rules |= {
            "anthropic-version: invalid": version in ("2023-06-01", "2026-10-21"),
            "max_tokens: required": body.get("max_tokens"),
            "sampling parameters are not supported": not (sampling and version == "2026-10-21"),
            "system is a top-level field": all(each["role"] != "system" for each in body.get("messages", ())),
            "extra inputs are not permitted": body.keys() - sampling
            <= {"model", "messages", "system", "max_tokens", "stream", "output_config"},
        }
    return next((rule for rule, kept in rules.items() if not kept), None)


def recital(prompt):
    found = re.search(r"^@\w+ \[(\d+)\].*\n(\d+)\| *(.*)", prompt, re.MULTILINE)
    return f"It starts with `{found[3].replace('`', '')[:200]}` [{found[1]}:{found[2]}]." if found else "Yes."


class _Handler(Handler):
    def post(self):
        self.close_connection = True
        body = json.loads(self.read_body())
        request = Received(DIALECTS.get(self.path), {k.lower(): v for k, v in self.headers.items()}, body)
        response = self.server.standin.respond(request) if request.dialect else Refuse(404, page="Not Found")
        (self._refuse if isinstance(response, Refuse) else self._stream)(request, response)

    def _begin(self, request, status, headers):
        request.status = status
        self.send_head(status, headers | {"Connection": "close"})

    def _refuse(self, request, refusal):
        error = error_body(request.dialect, refusal.status, refusal.message, refusal.code)
        body, kind = (refusal.page or json.dumps(error)).encode(), "text/html" if refusal.page else "application/json"
        self._begin(request, refusal.status, {"Content-Type": kind, "Content-Length": len(body)} | refusal.headers)
        self.wfile.write(body)

    def _stream(self, request, reply):
        self._begin(request, 200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        kind = OpenAIStream if request.dialect == "openai" else AnthropicStream
        stream, end = kind(request.body, request.input_tokens, reply), reply.end
        text = recital(request.prompt) if reply.text is None else reply.text
        tokens = [text[start : start + CHARS_PER_TOKEN] for start in range(0, len(text), CHARS_PER_TOKEN)]
        if reply.obeys_limit and request.max_tokens and len(tokens) > request.max_tokens:
            tokens, end = tokens[: request.max_tokens], "length"
        request.output_tokens = len(tokens) + len(reply.reasoning) // CHARS_PER_TOKEN
        unknown = [stream.unknown()] if reply.unknown_event else []
        self._send(*stream.opening(), PING[request.dialect], *unknown, *map(stream.text, tokens))
        if end in ("silence", "pings", "hold"):
            if not self._wait(request, pings=end == "pings"):
                return
            end = "complete"
        if end in STOP_REASONS[request.dialect]:
            self._send(*stream.closing(STOP_REASONS[request.dialect][end], request.output_tokens))
        elif end in ("error", "garbage"):
            self._send(stream.error() if end == "error" else b"data: {not json\n\n")
        if end != "drop":
            self.wfile.write(b"0\r\n\r\n")

    def _send(self, *frames):
        """Each in two chunks, so that events and characters are split as a network may split them."""
        for frame in frames:
            for part in (frame[:-8], frame[-8:]):
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    def _wait(self, request, *, pings):
        while not request.resume.is_set():
            if select.select([self.connection], [], [], 0.02)[0]:
                request.abandoned = True
                return False
            if pings:
                self._send(PING[request.dialect])
        return True
