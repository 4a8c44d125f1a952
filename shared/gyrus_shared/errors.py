"""Failures that a caller can understand. Each message names the cause and, where there is one, the way out."""


class GyrusError(Exception):
    """Shown to the caller as it is: `{detail}` over HTTP, one line in a terminal."""

    status = 500

    def __init__(self, detail: str, *, retry_after: int | None = None) -> None:
        super().__init__(detail)
        self.retry_after = retry_after  # in seconds, where it is known

    @staticmethod
    def with_status(status: int, detail: str) -> "GyrusError":
        """Rebuild an error that crossed a queue or HTTP."""
        kind = next((kind for kind in GyrusError.__subclasses__() if kind.status == status), GyrusError)
        return kind(detail)


class BadInput(GyrusError):
    status = 400


class Unauthorized(GyrusError):
    status = 401


class OverQuota(GyrusError):
    """Only a removal or a larger quota will help. It has its own status between services, and is a 429 over HTTP."""

    status = 402


class Forbidden(GyrusError):
    """The key is valid, but its role does not allow this."""

    status = 403


class NotFound(GyrusError):
    status = 404


class Conflict(GyrusError):
    status = 409


class InvalidRequest(GyrusError):
    """A field is missing, or has a value that no request could have."""

    status = 422


class NotReady(GyrusError):
    """The thing exists, but indexing has not reached it: the same request will work later."""

    status = 425


class InProgress(GyrusError):
    """What the call needs is on its way. Its caller asks again, and reports `NotReady` if time runs out."""

    status = 202

    def __init__(self, detail: str, topic: str) -> None:
        """`topic` is one word, which is given to `queues.announce` when asking again is worth while."""
        super().__init__(detail)
        self.topic = topic


class Busy(GyrusError):
    """There is more work than room for it: the same request may work shortly."""

    status = 429


class Unavailable(GyrusError):
    status = 503
