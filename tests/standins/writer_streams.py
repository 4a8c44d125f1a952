"""Streams and error bodies as OpenAI-compatible servers and Anthropic document them."""

import json

PING = {"openai": b": PROCESSING\n\n", "anthropic": b'event: ping\ndata: {"type": "ping"}\n\n'}
STOP_REASONS = {
    "openai": {"complete": "stop", "length": "length", "refusal": "content_filter", "tool": "tool_calls"},
    "anthropic": {"complete": "end_turn", "length": "max_tokens", "refusal": "refusal", "tool": "tool_use"},
}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def error_body(dialect, status, message, code=None):
    kind = ERROR_TYPES.get(status, "api_error")
    if dialect == "openai":
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}
    return {"type": "error", "error": {"type": kind, "message": message, "details": {"error_code": code}}}


def _frame(data, event=None):
    name = f"event: {event}\n" if event else ""
    return f"{name}data: {json.dumps(data, ensure_ascii=False)}\n\n".encode()


class OpenAIStream:
    def __init__(self, body, input_tokens, reply):
        self.model, self.input_tokens, self.reply = body["model"], input_tokens, reply
        self.counts = body.get("stream_options", {}).get("include_usage") and reply.usage

    def _chunk(self, choices, **more):
        fixed = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": self.model}
        return _frame(fixed | {"choices": choices, "usage": None} | more)

    def _delta(self, delta, finish_reason=None):
        return self._chunk([{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def opening(self):
        yield self._delta({"role": "assistant", "content": ""})
        if self.reply.reasoning:
            yield self._delta({"content": None, self.reply.reasoning_field: self.reply.reasoning})

    def text(self, text):
        return self._delta({"content": text})

    def unknown(self):
        return self._chunk([], obfuscation="x")

    def error(self):
        return _frame(error_body("openai", 529, "Overloaded"))

    def closing(self, stop_reason, output_tokens):
        yield self._delta({}, stop_reason)
        if self.counts:
            usage = {"prompt_tokens": self.input_tokens, "completion_tokens": output_tokens}
            usage["total_tokens"] = self.input_tokens + output_tokens
            yield self._chunk([], usage=usage | self.reply.billing)
        yield b"data: [DONE]\n\n"


class AnthropicStream:
    def __init__(self, body, input_tokens, reply):
        self.model, self.input_tokens, self.reply = body["model"], input_tokens, reply
        self.index = 0

    def _event(self, kind, **fields):
        return _frame({"type": kind, **fields}, kind)

    def opening(self):
        usage = {"input_tokens": self.input_tokens - 3, "output_tokens": 1}
        usage |= {"cache_creation_input_tokens": 1, "cache_read_input_tokens": 2}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": self.model, "content": []}
        yield self._event("message_start", message=message | {"stop_reason": None, "usage": usage})
        if self.reply.reasoning:
            thinking = {"type": "thinking", "thinking": "", "signature": ""}
            yield self._event("content_block_start", index=0, content_block=thinking)
            delta = {"type": "thinking_delta", "thinking": self.reply.reasoning}
            yield self._event("content_block_delta", index=0, delta=delta)
            yield self._event("content_block_delta", index=0, delta={"type": "signature_delta", "signature": "c2ln"})
            yield self._event("content_block_stop", index=0)
            self.index = 1
        yield self._event("content_block_start", index=self.index, content_block={"type": "text", "text": ""})

    def text(self, text):
        return self._event("content_block_delta", index=self.index, delta={"type": "text_delta", "text": text})

    def unknown(self):
        return self._event("a_later_addition", delta=["of another shape"])

    def error(self):
        return _frame(error_body("anthropic", 529, "Overloaded"), "error")

    def closing(self, stop_reason, output_tokens):
        yield self._event("content_block_stop", index=self.index)
        delta = {"stop_reason": stop_reason, "stop_sequence": None}
        yield self._event("message_delta", delta=delta, usage={"output_tokens": output_tokens})
        yield self._event("message_stop")
