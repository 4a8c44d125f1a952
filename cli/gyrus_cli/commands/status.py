"""`gyrus status` and `gyrus usage`."""

from gyrus_cli.commands.options import AsJson


def status(as_json: AsJson = False) -> None:
    """List the repositories, and what is still being indexed."""
    from gyrus_cli.client import Gateway
    from gyrus_cli.render.status import show_status
    from gyrus_cli.render.text import show

    gateway = Gateway.connect()
    key = {"api_key": gateway.api_key} if gateway.is_local and as_json else {}
    show({"url": gateway.url, **key, "repos": gateway.repos()}, show_status, as_json=as_json)
