"""The server that `gyrus login` signed in to, and its tokens. Every command and `gyrus mcp` share one file."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import httpx

from gyrus_cli.stack.home import Home, write_private
from gyrus_shared import oauth
from gyrus_shared.errors import BadInput, Unauthorized, Unavailable
from gyrus_shared.outbound.clients import http_client
from gyrus_shared.rest import Json, reply_of
from gyrus_shared.settings import settings

RENEW_SECONDS = 300  # before its end, so that a token outlasts the call that it is taken for
TIMEOUT_SECONDS = 30


class Refused(Unauthorized):
    """An OAuth error, such as `authorization_pending`."""

    def __init__(self, code: str, url: str) -> None:
        super().__init__(f"The sign-in has ended ({code}). Run `gyrus login {url}`.")
        self.code = code


@dataclass(frozen=True)
class Login:
    url: str
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)
    expires_at: float


def saved_login() -> Login | None:
    try:
        return Login(**json.loads(_file().read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, TypeError, ValueError):
        raise BadInput(f"Cannot read {_file()}. Remove it, and run `gyrus login` again.") from None


def login_in_use() -> Login | None:
    """GYRUS_API_KEY comes first, and so does a GYRUS_URL that names another server."""
    login = None if settings().api_key else saved_login()
    return login if login and (settings().url or login.url).rstrip("/").lower() == login.url else None


def team_url() -> str | None:
    """None where commands use the local stack."""
    return settings().url or (login.url if (login := login_in_use()) else None)


def access_token(login: Login) -> str:
    is_fresh = login.expires_at - time.time() > RENEW_SECONDS
    return login.access_token if is_fresh else renew_token(login.url, login.access_token)


def renew_token(url: str, outdated: str) -> str:
    """One process at a time, because the server takes a refresh token's second use for theft."""
    with _locked():
        if not (login := saved_login()) or login.url != url:
            raise Unauthorized(f"You have signed out of {url}.")
        if login.access_token == outdated:  # or another process was quicker
            _save(login := fetch_tokens(url, grant_type="refresh_token", refresh_token=login.refresh_token))
        return login.access_token


def replace_login(new: Login | None) -> Login | None:
    """Gives the one before it."""
    with _locked():
        old = saved_login()
        if new:
            _save(new)
        else:
            _file().unlink(missing_ok=True)
        return old


def fetch_tokens(url: str, **form: str) -> Login:
    reply = post_form(url, oauth.TOKEN_PATH, **form)
    return Login(url, reply["access_token"], reply["refresh_token"], time.time() + reply["expires_in"])


def post_form(url: str, path: str, **form: str) -> Json:
    try:
        with http_client(url, timeout=TIMEOUT_SECONDS) as http:
            response = http.post(url + path, data=form | {"client_id": oauth.COMMAND_CLIENT_ID})
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise Unavailable(f"Cannot reach the gateway at {url}: {error}") from None
    if response.status_code == 400:
        with suppress(KeyError, TypeError, ValueError):
            raise Refused(response.json()["error"], url)
    return reply_of(response, url)


def _file() -> Path:
    return settings().home / "login.json"


def _save(login: Login) -> None:
    write_private(_file(), json.dumps(asdict(login)), durable=True)


@contextmanager
def _locked() -> Iterator[None]:
    from filelock import FileLock

    home = Home(settings().home)
    try:
        home.create()
        with FileLock(home.run / "login.lock"):
            yield
    except OSError as error:
        raise Unavailable(f"Cannot keep the sign-in in {home.path}: {error.strerror}.") from None
