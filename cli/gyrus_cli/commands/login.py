"""`gyrus login` and `gyrus logout`."""

from typing import TYPE_CHECKING, Annotated

import typer

from gyrus_cli.commands.options import AsJson
from gyrus_cli.commands.web import start_browser
from gyrus_cli.render.text import note, printable, show
from gyrus_shared import oauth
from gyrus_shared.errors import GyrusError, InvalidRequest, Unauthorized

if TYPE_CHECKING:
    from gyrus_cli.login import Login


def login(
    url: Annotated[str | None, typer.Argument(metavar="URL", help="Default: GYRUS_URL, or the last one.")] = None,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Only print the address to open.")] = False,
    as_json: AsJson = False,
) -> None:
    """Sign in to a team's server, which commands then use. Any browser will do, on any machine."""
    from gyrus_cli.client import Gateway
    from gyrus_cli.login import login_in_use, post_form, replace_login, saved_login
    from gyrus_shared.settings import settings

    last = saved_login()
    url = _server(url or settings().url or (last.url if last else None))
    started = post_form(url, oauth.DEVICE_PATH)
    page = started["verification_uri"]
    note(f"Open {page} and enter the code {started['user_code']}")
    if not no_browser and page.startswith(f"{url}/"):
        start_browser(page)
    new = _await_approval(url, started["device_code"], started["interval"])
    if old := replace_login(new):
        _revoke(old)
    if not login_in_use():
        note(f"GYRUS_{'API_KEY' if settings().api_key else 'URL'} is set, and commands use it until you unset it.")
    gateway = Gateway(url, new.access_token, is_local=False)
    me = gateway.get("/api/me")
    if notice := gateway.get("/api/repos", {"limit": 1}).get("notice"):
        note(notice)
    said = f"Signed in to {url} as {me['member']} ({me['role']}) in the tenant {me['tenant']}."
    show(me | {"url": url}, lambda _: print(printable(said)), as_json=as_json)


def logout(as_json: AsJson = False) -> None:
    """Sign out of the team's server, and revoke this machine's tokens."""
    from gyrus_cli.login import replace_login

    old = replace_login(None)
    said = f"Signed out of {old.url}." if old else "You are not signed in."
    reply = {"url": old and old.url, "revoked": bool(old and _revoke(old))}
    show(reply, lambda _: print(printable(said)), as_json=as_json)


def _server(text: str | None) -> str:
    from gyrus_shared.forges.addresses import Address
    from gyrus_shared.outbound.addresses import is_protected

    if not text:
        raise InvalidRequest("Name the server: `gyrus login https://gyrus.example.com`.")
    url = Address.on_the_web(text).url.lower().removesuffix("/mcp")
    if not is_protected(url):
        raise InvalidRequest("Signing in needs https, or the tokens would cross the network in the clear.")
    return url


def _await_approval(url: str, device_code: str, interval: float) -> "Login":
    import time

    from gyrus_cli.login import Refused, fetch_tokens

    while True:
        time.sleep(interval)
        try:
            return fetch_tokens(url, grant_type=oauth.DEVICE_GRANT, device_code=device_code)
        except Refused as refusal:
            if refusal.code != "authorization_pending":
                raise Unauthorized("The code was not entered in time. Run `gyrus login` again.") from None


def _revoke(old: "Login") -> bool:
    from gyrus_cli.login import post_form

    try:
        post_form(old.url, oauth.REVOCATION_PATH, token=old.refresh_token)
    except GyrusError as error:
        note(f"The tokens for {old.url} are deleted here, but could not be revoked there. {error}")
        return False
    return True
