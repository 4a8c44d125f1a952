"""One reading of every server's refusals. The providers' own tests play them through the clients."""

import json

import pytest

from gyrus_shared.outbound.errors import ErrorKind, RequestFailed, classify_reply
from gyrus_shared.outbound.retrying import RetryPolicy


@pytest.mark.parametrize(
    ("status", "headers", "error", "kind"),
    [
        (400, {}, "This model's maximum context length is 8192 tokens.", "too_large"),
        (400, {}, "max_tokens: 9000 > 8192, which is the most allowed", "too_large"),
        (500, {}, "input is too large to process", "too_large"),
        (400, {}, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", "invalid"),
        (400, {}, "Too many options or levels.", "invalid"),
        (500, {}, "The request took too long.", "server_error"),
        (422, {}, [{"msg": "Not valid", "input": "raise Error('too large')"}], "invalid"),
        (429, {}, "insufficient_quota", "no_credit"),
        (402, {"retry-after": "1"}, "Too much is in flight.", "rate_limited"),
        (403, {}, "Key limit exceeded.", "no_credit"),
        (403, {}, "API rate limit exceeded.", "rate_limited"),
        (403, {}, "You have exceeded a secondary rate limit.", "rate_limited"),
        (403, {"x-ratelimit-remaining": "0"}, "No.", "rate_limited"),
        (403, {}, "Resource not accessible.", "forbidden"),
    ],
)
def test_a_refusal_is_told_by_its_status_and_its_words(status, headers, error, kind):
    assert classify_reply(status, headers, json.dumps({"detail": error})) == kind


@pytest.mark.parametrize(
    ("error", "deadline", "attempts"),
    [
        (RequestFailed("", ErrorKind.SERVER_ERROR), {}, 3),
        (RequestFailed("", ErrorKind.RATE_LIMITED, wait=0), {}, 3),
        (RequestFailed("", ErrorKind.RATE_LIMITED, wait=11), {}, 1),
        (RequestFailed("", ErrorKind.SERVER_ERROR), {"deadline": 0}, 1),
        (RequestFailed("", ErrorKind.BAD_KEY), {}, 1),
        (ValueError(), {}, 1),
    ],
)
def test_only_what_may_pass_in_time_is_retried(error, deadline, attempts):
    made = []

    def send():
        made.append(error)
        raise error

    with pytest.raises(type(error)):
        RetryPolicy(attempts=3, first_wait=0, longest_wait=10).retrying(**deadline)(send)
    assert len(made) == attempts
