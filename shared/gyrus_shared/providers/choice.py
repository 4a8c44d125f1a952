"""The provider that the settings choose for each role."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from gyrus_shared.errors import BadInput
from gyrus_shared.outbound.addresses import is_loopback
from gyrus_shared.providers.presets import PRESETS, ROLES, ModelRole, list_prices
from gyrus_shared.settings import Settings, settings, variables


@dataclass(frozen=True)
class Provider:
    """Holds no key, so that it can be logged, and so that only the service that calls it needs one."""

    role: ModelRole
    name: str
    url: str
    model: str
    input_price: float  # US dollars per million tokens
    output_price: float
    priced: bool  # false where no price is known: the two above are then 0

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(self.url)

    @property
    def key_variables(self) -> list[str]:
        """Where the key is looked for, in order."""
        return [*filter(None, (f"GYRUS_{self.role.upper()}_API_KEY", PRESETS[self.role][self.name].key_variable))]

    @property
    def lacks_price(self) -> bool:
        """A server on this machine that takes no key has nobody to bill, and so needs no price."""
        if self.priced:
            return False
        is_self_hosted = self.on_this_machine and not PRESETS[self.role][self.name].key_variable
        return not is_self_hosted or any(name in variables(settings().home) for name in self.key_variables)

    @property
    def price_advice(self) -> str:
        prices = ("INPUT", "OUTPUT") if self.role == "writer" else ("INPUT",)
        names = " and ".join(f"GYRUS_{self.role.upper()}_{price}_PRICE" for price in prices)
        return f"{self.model} has no known price, so it is not called under a spending cap. Set {names} (0 if free)."

    def key(self) -> str | None:
        """None where the provider takes none. Raises if it needs one that is missing."""
        found = variables(settings().home)
        for variable in self.key_variables:
            if key := found.get(variable):
                if not (key.isascii() and key.isprintable()) or " " in key:
                    raise BadInput(f"{variable} holds characters that no key has. Paste it again.")
                return key
        if needed := PRESETS[self.role][self.name].key_variable:
            chosen = f"GYRUS_{self.role.upper()}={self.name}"
            raise BadInput(f"{chosen} needs a key: set {needed} in the environment or in GYRUS_HOME/.env.")
        return None

    def cost(self, input_tokens: int, output_tokens: int = 0) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def provider(role: ModelRole, chosen: Settings | None = None) -> Provider | None:
    """None if the role is off or, for the embedder, local."""
    given = (chosen or settings()).model_dump()
    setting, name = f"GYRUS_{role.upper()}", (given[role] or "off").lower()
    if name in ("off", "none") or (role, name) == ("embedder", "local"):
        return None
    if not (preset := PRESETS[role].get(name)):
        known = ", ".join([*PRESETS[role], "local" if role == "embedder" else "off"])
        raise BadInput(f"{setting} names no known provider. Choose from {known}.")  # not quoted: it may be a key
    if not (url := given[f"{role}_url"] or (preset.url or "").format_map(given)):
        raise BadInput(f"{setting}={name} needs {setting}_URL.")
    if not (model := given[f"{role}_model"] or preset.model):
        raise BadInput(f"{setting}={name} needs {setting}_MODEL.")
    _check_url(url, setting)
    listed = list_prices(name, model)
    input_price, output_price = given[f"{role}_input_price"], given.get(f"{role}_output_price")
    list_input, list_output = listed or (0.0, 0.0)
    return Provider(
        role,
        name,
        url.rstrip("/"),
        model,
        input_price=list_input if input_price is None else input_price,
        output_price=list_output if output_price is None else output_price,
        priced=bool(listed) or (input_price is not None and (output_price is not None or role != "writer")),
    )


def required_provider(role: ModelRole) -> Provider:
    """The provider of a service that must not start without it or its key."""
    if not (found := provider(role)):
        raise BadInput(f"GYRUS_{role.upper()} is not set. Choose from {', '.join(PRESETS[role])}.")
    found.key()
    return found


def providers(chosen: Settings | None = None) -> list[Provider]:
    """The providers that are switched on."""
    return [found for role in ROLES if (found := provider(role, chosen))]


def _check_url(url: str, setting: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise BadInput(f"{setting}_URL must be an http:// or https:// address.")
    if "@" in parts.netloc or parts.query:  # the address is shown to users and logged
        raise BadInput(f"{setting}_URL must hold no login and no query. A key belongs in {setting}_API_KEY.")
