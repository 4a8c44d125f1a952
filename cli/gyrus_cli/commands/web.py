"""`gyrus open`."""

from typing import Annotated, Any

import typer

from gyrus_cli.commands.connecting import connect
from gyrus_cli.commands.options import AsJson, RepoName
from gyrus_cli.render.text import note, printable, show

_SIGN_IN_PAGE: dict[str, Any] = {"path": "/sign-in", "public_url": None, "expires_in": None}


def open_app(
    repo: RepoName = None,
    only_print: Annotated[bool, typer.Option("--print", help="Print the link, and start no browser.")] = False,
    as_json: AsJson = False,
) -> None:
    """Open the web app, signed in by a link that works once."""
    from urllib.parse import urlencode

    from gyrus_cli.checkout import Checkout
    from gyrus_cli.target import indexed_as
    from gyrus_shared.rest import segment

    gateway = connect()
    if repo:
        repo = gateway.get(f"/api/repos/{segment(repo)}")["name"]
    elif checkout := Checkout.here():
        if found := indexed_as(gateway, checkout):
            repo = found["name"]
        else:
            note("This repository is not indexed yet: `gyrus index` adds it.")

    # A token makes no link: the browser signs in through the provider by itself.
    link = _SIGN_IN_PAGE if gateway.is_signed_in else gateway.post("/api/sign-in-links", {})
    base = gateway.url if gateway.is_local else link["public_url"] or gateway.url
    path, _, token = link["path"].partition("#")
    query = f"?{urlencode({'next': '/ask?' + urlencode({'repo': repo})})}" if repo else ""
    url = f"{base}{path}{query}#{token}".removesuffix("#")

    def report(_reply: object) -> None:
        if not only_print and start_browser(url):
            print(printable(f"Opened {base} in your browser. If nothing shows, `gyrus open --print` gives a link."))
        else:
            if token:
                note(f"This link signs in once, within {link['expires_in'] // 60} minutes:")
            print(printable(url))

    show(link | {"url": url, "repo": repo}, report, as_json=as_json)


def start_browser(url: str) -> bool:
    import os
    import sys
    import webbrowser

    # With no display Python would pick a text browser, which runs no scripts.
    is_possible = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    return is_possible and webbrowser.open(url)
