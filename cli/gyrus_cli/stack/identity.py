"""Which code and settings a stack runs with, to tell whether the one that is up is the one that is wanted."""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import sys
from pathlib import Path

from gyrus_cli.stack.programs import OPTIONAL, SERVICES
from gyrus_cli.stack.state import Launch
from gyrus_shared.errors import BadInput
from gyrus_shared.providers import providers
from gyrus_shared.settings import Settings

_CLIENT_SETTINGS = {"home", "url", "api_key"}


def installation() -> str:
    # The time tells a reinstall of the same version from the copy that it replaced.
    installed_at = (Path(__file__).parents[1] / "__init__.py").stat().st_mtime
    return f"{importlib.metadata.version('gyrus-server')} in {Path(sys.prefix).resolve()} at {installed_at:.0f}"


def code_changed_at() -> float:
    """The last edit of a checkout, whose version number says nothing."""
    names = ("shared", *(each.name for each in SERVICES), *OPTIONAL)
    specs = (importlib.util.find_spec(f"gyrus_{name}") for name in names)
    folders = (Path(spec.origin).parent for spec in specs if spec and spec.origin)
    return max(source.stat().st_mtime for folder in folders for source in folder.rglob("*.py"))


def digests(settings: Settings) -> dict[str, str]:
    chosen = settings.model_dump(exclude_defaults=True, exclude=_CLIENT_SETTINGS)
    for provider in providers(settings):
        with contextlib.suppress(BadInput):  # the shell that started the stack may have had the key
            if key := provider.key():
                chosen[f"{provider.role}_api_key"] = key
    return {name: hashlib.sha256(ascii(value).encode()).hexdigest() for name, value in chosen.items()}


def difference(launch: Launch, settings: Settings, *, exact: bool) -> str | None:
    """Why this stack will not do. Unless `exact`, a setting that the caller leaves unset may have any value."""
    if launch.installation != installation():
        return "it was started by another version or installation of Gyrus"
    wanted = digests(settings)
    for name in sorted(wanted | launch.settings if exact else wanted):
        if wanted.get(name) != launch.settings.get(name):
            return f"GYRUS_{name.upper()} has changed"
    if exact and launch.code_changed_at != code_changed_at():
        return "its code has changed"
    return None
