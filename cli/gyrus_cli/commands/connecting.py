"""The gateway, without the cost of importing its client until a command runs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gyrus_cli.client import Gateway


def connect(*, as_operator: bool = False) -> "Gateway":
    from gyrus_cli.client import Gateway

    return Gateway.connect(as_operator=as_operator)
