"""The vendors' own SDKs accept the stand-in, so what passes against it is more than our reading of the formats."""

import pytest

from tests.standins.writer import MODEL, Refuse, Reply

TEXT = "Größe → 大小 is kept."
REQUEST = {"model": MODEL, "max_tokens": 50, "messages": [{"role": "user", "content": "A question of some length?"}]}
ERRORS = {400: "BadRequestError", 401: "AuthenticationError", 404: "NotFoundError", 429: "RateLimitError"}


def options(sdk, writer):
    # Strict validation holds each event to the SDK's own types.
    http = sdk.DefaultHttpxClient(trust_env=False)
    return {"api_key": writer.key, "max_retries": 0, "http_client": http, "_strict_response_validation": True}


def test_the_openai_sdk(writer):
    import openai

    client = openai.OpenAI(base_url=writer.url, **options(openai, writer))

    def chunks(response):
        writer.play(response)
        return list(client.chat.completions.create(**REQUEST, stream=True, stream_options={"include_usage": True}))

    for end, reason in {"complete": "stop", "length": "length", "refusal": "content_filter"}.items():
        *parts, last = chunks(Reply(TEXT, end=end, reasoning="Hm, well."))
        assert "".join(choice.delta.content or "" for part in parts for choice in part.choices) == TEXT
        assert parts[-1].choices[0].finish_reason == reason
        assert last.choices == []
        assert last.usage.completion_tokens == writer.received[-1].output_tokens
    with pytest.raises(openai.APIError, match="Overloaded"):
        chunks(Reply(TEXT, end="error"))
    for status, error in ERRORS.items():
        with pytest.raises(getattr(openai, error)) as raised:
            chunks(Refuse(status, code="a_code"))
        assert raised.value.code == "a_code"


def test_the_anthropic_sdk(writer):
    import anthropic

    client = anthropic.Anthropic(base_url=writer.url.removesuffix("/v1"), **options(anthropic, writer))

    def message(response):
        writer.play(response)
        with client.messages.stream(**REQUEST) as stream:
            return stream.get_final_message()

    for end, reason in {"complete": "end_turn", "length": "max_tokens", "refusal": "refusal"}.items():
        final = message(Reply(TEXT, end=end, reasoning="Hm, well.", unknown_event=False))
        assert final.content[0].thinking == "Hm, well."
        assert final.content[1].text == TEXT
        assert final.stop_reason == reason
        assert final.usage.output_tokens == writer.received[-1].output_tokens
    with pytest.raises(anthropic.APIStatusError, match="Overloaded"):
        message(Reply(TEXT, end="error", unknown_event=False))
    for status, error in ERRORS.items():
        with pytest.raises(getattr(anthropic, error)):
            message(Refuse(status))
