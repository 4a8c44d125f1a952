"""The local stack: Postgres, Redis and every service, kept running under one `GYRUS_HOME` by a supervisor.

The launcher is imported late, so that `gyrus --help` stays quick and the supervisor stays small.
"""

from typing import NamedTuple


class GatewayAddress(NamedTuple):
    url: str
    api_key: str
    other_provider: str | None = None  # a variable by which the stack has other providers than the caller names


def ensure_running() -> GatewayAddress:
    """Start or repair the stack if it needs it."""
    from gyrus_cli.stack import launcher

    return launcher.ensure_running()


def running() -> GatewayAddress | None:
    """The stack's address if it is up and healthy. Starts nothing."""
    from gyrus_cli.stack import launcher

    return launcher.running()


def stop() -> bool:
    """End every process of the stack, and say whether there was any."""
    from gyrus_cli.stack import launcher

    return launcher.stop()
