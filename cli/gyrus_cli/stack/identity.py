"""Which code and settings a stack runs with, to tell whether the one that is up is the one that is wanted."""

import contextlib
import hashlib
import importlib.metadata
import importlib.util
import os
import sys
from pathlib import Path

from gyrus_cli.stack.programs import OPTIONAL, SERVICES
from gyrus_cli.stack.state import Launch
from gyrus_shared.errors import BadInput
from gyrus_shared.providers import ROLES, providers
from gyrus_shared.settings import Settings

_CLIENT_SETTINGS = {"home", "url", "api_key", "working_tree"}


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


def shell(settings: Settings) -> str:
    """A digest of the environment's settings, which tells two shells that disagree from an edited `.env`."""
    names = {f"GYRUS_{name.upper()}" for name in Settings.model_fields.keys() - _CLIENT_SETTINGS}
    names.update(name for provider in providers(settings) for name in provider.key_variables)
    given = sorted((name, os.environ[name]) for name in names if os.environ.get(name))
    return hashlib.sha256(ascii(given).encode()).hexdigest()


def is_displaced(launch: Launch, settings: Settings) -> bool:
    """Whether the stack once had this shell's settings, and a restart would undo those of the shell that came after."""
    undoes = not launch.settings.items() <= digests(settings).items()
    return undoes and launch.installation == installation() and shell(settings) in launch.displaced


def other_provider(launch: Launch, settings: Settings) -> str | None:
    """A variable by which the stack sends text elsewhere than these settings say."""
    wanted = digests(settings)
    roles = {*launch.roles, *(provider.role for provider in providers(settings))}
    names = [role + ending for role in sorted(roles) for ending in ("", "_url")]
    names += [name for role in sorted(roles) if (name := f"{role}_model") in wanted]
    return next((f"GYRUS_{name.upper()}" for name in names if wanted.get(name) != launch.settings.get(name)), None)


def difference(launch: Launch, settings: Settings, *, exact: bool) -> str | None:
    """Why this stack will not do.

    Unless `exact`, a setting that the caller leaves unset may have any value, and so may the providers' settings of a
    displaced shell. Where `other_provider` then names one, the caller does without providers.
    """
    if launch.installation != installation():
        return "it was started by another version or installation of Gyrus"
    wanted = digests(settings)
    names = {*wanted, *launch.settings} if exact else {*wanted}
    if not exact and is_displaced(launch, settings):
        names = {name for name in names if not name.startswith(ROLES)}
    for name in sorted(names):
        if wanted.get(name) != launch.settings.get(name):
            return f"GYRUS_{name.upper()} has changed"
    if (variable := other_provider(launch, settings)) and launch.shell == shell(settings):  # taken out of `.env`
        return f"{variable} has changed"
    if exact and launch.code_changed_at != code_changed_at():
        return "its code has changed"
    return None
