"""The programs that may ask for a member's consent. All are public clients, which hold no secret."""

import base64
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from authlib.oauth2.rfc6749 import ClientMixin
from pydantic import AfterValidator, BaseModel, Field, ValidationError

from gyrus_gateway.oauth.documents import fetch_document
from gyrus_gateway.oauth.scopes import AGENT_ROLE, ROLES, role_of, scope_of
from gyrus_gateway.oauth.strangers import count_request
from gyrus_shared.errors import BadInput
from gyrus_shared.forges.addresses import Address
from gyrus_shared.oauth import COMMAND_CLIENT_ID, DEVICE_GRANT
from gyrus_shared.tenancy.keys import key_digest

MAX_ID_CHARS = 2000
MAX_NAME_CHARS = 80
REGISTRATIONS_A_MINUTE = 300  # from one address, which behind a proxy is everyone's
_REGISTERED = "registered."
_LOOPBACK = re.compile(r"http://(localhost|127\.0\.0\.1|\[::1\])(?::\d{1,5})?(?=[/?]|$)")
_PLAIN = re.compile(r"[!\"$-~]{1,1000}")  # printable ASCII, with no fragment


def is_safe_redirect(uri: str) -> bool:
    is_allowed = uri.startswith("https://") or _LOOPBACK.match(uri)
    return bool(is_allowed and _PLAIN.fullmatch(uri) and Address.parse(uri.partition("?")[0]))


def _usable(uris: list[str]) -> list[str]:
    """A client may list others, such as its own scheme's, beside one that will do."""
    if not (usable := list(filter(is_safe_redirect, uris))):
        raise ValueError("needs an https address, or an http one on loopback")
    return usable


def _shown(name: str) -> str:
    return "".join(filter(str.isprintable, name)).strip()[:MAX_NAME_CHARS] or "Unnamed program"


class Metadata(BaseModel):
    client_name: Annotated[str, AfterValidator(_shown)] = "Unnamed program"
    redirect_uris: Annotated[list[str], Field(max_length=20), AfterValidator(_usable)]


def count_registration(address: str) -> None:
    key = f"gyrus:registrations:from-{key_digest(address).hex()}"
    count_request(key, REGISTRATIONS_A_MINUTE, "Too many clients are being registered from this address.")


def register(metadata: Metadata) -> str:
    """The id holds the metadata. Anyone may register, so storing it would prove nothing, and could fill the disk."""
    client_id = _REGISTERED + base64.urlsafe_b64encode(metadata.model_dump_json().encode()).decode().rstrip("=")
    if len(client_id) > MAX_ID_CHARS:
        raise BadInput("The redirect URIs are too long: together they may have about 1,400 characters.")
    return client_id


@dataclass
class OAuthClient(ClientMixin):
    id: str

    @classmethod
    def find(cls, client_id: str) -> "OAuthClient | None":
        is_known = client_id == COMMAND_CLIENT_ID or client_id.startswith((_REGISTERED, "https://"))
        return cls(client_id) if is_known and client_id.isprintable() and len(client_id) <= MAX_ID_CHARS else None

    @property
    def is_command(self) -> bool:
        return self.id == COMMAND_CLIENT_ID

    @property
    def publisher(self) -> str | None:
        """The host of its metadata document, which is all that is known of who made it."""
        return None if self.id.startswith(_REGISTERED) else Address.on_the_web(self.id).authority

    @cached_property
    def metadata(self) -> Metadata:
        """Only consent needs it, so tokens are renewed even while its document's server is down."""
        try:
            if self.id.startswith(_REGISTERED):
                return Metadata.model_validate_json(base64.urlsafe_b64decode(self.id.removeprefix(_REGISTERED) + "=="))
            return Metadata.model_validate(fetch_document(self.id))
        except (ValidationError, ValueError):
            raise BadInput("The client's metadata needs `redirect_uris`, with https or on loopback.") from None

    def get_client_id(self) -> str:
        return self.id

    def get_default_redirect_uri(self) -> None:
        return None

    def check_redirect_uri(self, redirect_uri: str) -> bool:
        """Exactly, but for the port on loopback, which a program is given only when it starts to listen."""
        if self.is_command or not is_safe_redirect(redirect_uri):
            return False
        return _without_port(redirect_uri) in map(_without_port, self.metadata.redirect_uris)

    def get_allowed_scope(self, scope: str | None) -> str:
        return scope_of(min(role_of(scope or AGENT_ROLE), AGENT_ROLE, key=ROLES.index))

    def check_endpoint_auth_method(self, method: str, endpoint: str) -> bool:
        return method == "none"

    def check_response_type(self, response_type: str) -> bool:
        return response_type == "code"

    def check_grant_type(self, grant_type: str) -> bool:
        return grant_type in ("refresh_token", DEVICE_GRANT if self.is_command else "authorization_code")


def _without_port(uri: str) -> str:
    return f"http://{found[1]}/{uri[found.end() :].removeprefix('/')}" if (found := _LOOPBACK.match(uri)) else uri
