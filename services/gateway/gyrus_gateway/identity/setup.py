"""The providers that the settings name, and the address at which people sign in."""

import functools
from collections.abc import Callable
from typing import TypeVar

import anyio
from fastapi import Request

from gyrus_gateway.identity.forges import ForgeSignIn, GiteaSignIn, GitHubSignIn, GitLabSignIn
from gyrus_gateway.identity.oidc import OpenIdProvider
from gyrus_gateway.identity.provider import IdentityProvider
from gyrus_gateway.web.origins import check_host
from gyrus_shared.errors import BadInput, NotFound
from gyrus_shared.forges.addresses import Address
from gyrus_shared.outbound.addresses import is_protected
from gyrus_shared.public_origins import public_origins
from gyrus_shared.sealing import sealing_key_id
from gyrus_shared.settings import settings

Result = TypeVar("Result")

_FORGES: dict[str, tuple[type[ForgeSignIn], str, str | None]] = {
    "github": (GitHubSignIn, "GitHub", "https://github.com"),
    "gitlab": (GitLabSignIn, "GitLab", "https://gitlab.com"),
    "gitea": (GiteaSignIn, "Gitea", None),
    "forgejo": (GiteaSignIn, "Forgejo", None),
}
_THREADS = anyio.CapacityLimiter(16)


@functools.cache
def identity_providers() -> tuple[IdentityProvider, ...]:
    """People sign in with the first. A forge that comes second only links accounts, so it lets no leaver back in."""
    found = tuple(filter(None, (_open_id_provider(), _forge())))
    if found:
        sealing_key_id()
        if not all(map(is_protected, public_origins())):
            raise BadInput("Sign-in needs https in GYRUS_PUBLIC_URL.")
        if len({each.issuer for each in found}) < len(found):
            raise BadInput("GYRUS_OIDC_ISSUER and GYRUS_FORGE_URL name the same server. Set only one of them.")
    return found


def own_origin(request: Request) -> str:
    """Gyrus's address as an OAuth client and issuer. A request can only choose among those that the operator named."""
    if not identity_providers():
        raise NotFound("This server has no sign-in, and takes only API keys. See docs/sign-in.md.")
    host = request.headers.get("host", "").lower()
    if origins := public_origins():
        return next((origin for origin in origins if origin.endswith(f"//{host}")), origins[0])
    check_host(request.headers)
    return f"http://{host}"


async def in_own_thread(work: Callable[[], Result]) -> Result:
    """For what waits on another server at anyone's request. It must not take the threads that check keys."""
    return await anyio.to_thread.run_sync(work, limiter=_THREADS)


def _open_id_provider() -> IdentityProvider | None:
    if not (given := _together("oidc_issuer", "oidc_client_id", "oidc_client_secret")):
        return None
    issuer, client_id, secret = given
    address = _address(issuer, "GYRUS_OIDC_ISSUER")
    return OpenIdProvider(address.host, issuer.rstrip("/"), client_id, secret, settings().oidc_groups_claim)


def _forge() -> IdentityProvider | None:
    if not (given := _together("forge", "forge_client_id", "forge_client_secret")):
        return None
    kind, client_id, secret = given
    forge, title, usual_url = _FORGES[kind]
    return forge(title, _address(settings().forge_url or usual_url, "GYRUS_FORGE_URL").url, client_id, secret)


def _together(*names: str) -> list[str] | None:
    values = [getattr(settings(), name) for name in names]
    if any(values) and not all(values):
        raise BadInput(f"Sign-in also needs GYRUS_{names[values.index(None)].upper()}.")
    return values if all(values) else None


def _address(url: str | None, variable: str) -> Address:
    if not (url and is_protected(url) and (address := Address.parse(url))):
        raise BadInput(f"{variable} must look like https://HOST or https://HOST/PATH.")
    return address
