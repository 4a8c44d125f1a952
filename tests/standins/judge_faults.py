"""The faults that the stand-in judge can play, in each provider's dialect."""

import json
import time
from email.utils import formatdate

BLOCK_PAGE = "<!DOCTYPE html><html><head><title>Blocked</title></head><body>A firewall stopped this.</body></html>"


def _typed(kind, message=None):
    return {"error_type": kind} | ({"message": message} if message else {})


# name: (status, TypeSafe's `detail`, headers)
ERRORS = {
    "too_many_tokens": (400, _typed("max_tokens_exceeded"), {}),
    "unknown_model": (400, _typed("api_usage_error", "Unknown model."), {}),
    "unknown_type": (400, _typed("api_usage_error", "Unknown question type."), {}),
    "too_many_options": (400, "Too many options or levels.", {}),
    "wrong_key": (401, _typed("authentication_error", "The key is not valid."), {}),
    "no_key": (403, _typed("authentication_error", "No key was sent."), {}),
    "no_credit": (402, _typed("billing_error", "No credits are left."), {}),
    "in_flight_budget": (402, "Too much is in flight.", {"retry-after": "0"}),
    "spent_budget": (403, "Key limit exceeded.", {}),
    "blocked": (403, BLOCK_PAGE, {}),
    "not_found": (404, "Not found.", {}),
    "request_timeout": (408, "The request took too long.", {}),
    "body_too_big": (413, "The body is too big.", {}),
    "bad_encoding": (415, "Unsupported Content-Encoding.", {}),
    "schema": (422, [{"loc": ["body", "questions"], "msg": "Not valid.", "type": "missing"}], {}),
    "rate_limited": (429, "Slow down.", {}),
    "rate_limited_briefly": (429, "Slow down.", {"retry-after-ms": "20", "retry-after": "120"}),
    "rate_limited_for_minutes": (429, "Slow down.", {"retry-after": "120"}),
    "rate_limited_until_a_date": (
        429,
        "Slow down.",
        {"retry-after": lambda: formatdate(time.time() + 120, usegmt=True)},
    ),
    "internal": (500, "Internal error.", {}),
    "bad_gateway": (502, "<html><body>Bad gateway</body></html>", {}),
    "unavailable": (503, "Unavailable.", {}),
    "unavailable_for_minutes": (503, "Unavailable.", {"retry-after": "120"}),
    "edge_timeout": (524, "Timed out.", {}),
    "overloaded": (529, "Overloaded.", {}),
}


def error(name, dialect):
    status, detail, headers = ERRORS[name]
    headers = {header: value() if callable(value) else value for header, value in headers.items()}
    if dialect == "openrouter":
        status = 400 if status == 422 else status
        metadata = {"limit_source": "openrouter_in_flight_budget"} if name == "in_flight_budget" else {}
        message = detail if isinstance(detail, str) else f"HTTP {status}: {json.dumps({'detail': detail})}"
        return status, headers, {"error": {"code": status, "message": message, "metadata": metadata}}
    if isinstance(detail, str) and detail.startswith("<"):
        return status, headers | {"content-type": "text/html"}, detail
    return status, headers, {"detail": detail}


def _each_answer(change):
    return lambda reply: reply | {"answers": {name: change(each) for name, each in reply["answers"].items()}}


def _without(*fields):
    return lambda whole: {name: value for name, value in whole.items() if name not in fields}


# What can be wrong, or only unusual, in a reply with status 200. Such a request is billed.
DAMAGE = {
    "not_json": lambda reply: json.dumps(reply)[:-20],
    "no_answers": _without("answers"),
    "error_after_200": lambda _: {"error": {"code": 502, "message": "The upstream failed."}},
    "partial": lambda reply: reply | {"answers": dict(list(reply["answers"].items())[1:])},
    "impossible": _each_answer(lambda each: each | {"noul": 1.7, "score": 99, "choice": "never offered"}),
    "not_a_number": _each_answer(lambda each: {"type": each["type"], each["type"]: float("nan")}),
    "other_type": _each_answer(lambda _: {"type": "box", "box": [0, 0, 1, 1]}),
    "refusal": lambda reply: reply | {"answers": reply["answers"] | {"q0": {"type": "refusal"}}},
    "own_key": lambda reply: (
        reply | {"usage": {"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}}
    ),
    "no_usage": _without("usage"),
    "bare": _each_answer(_without("confidence", "probabilities", "legend")),
    "extra_fields": lambda reply: _each_answer(lambda each: each | {"new": [1]})(reply) | {"new": {}},
}
