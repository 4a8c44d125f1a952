"""Importing much code quickly."""

import atexit
import gc
import os
import sys
from importlib import import_module
from types import ModuleType

NEW_OBJECTS = 500_000  # between collections of garbage. A command's imports make fewer


def tune_for_a_command() -> None:
    """Most of a quick command's time goes to imports, and a third of that to looking for garbage among them."""
    gc.set_threshold(NEW_OBJECTS)
    atexit.register(gc.freeze)  # or Python looks several times more on its way out
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # it would read every installed package's metadata


def import_and_freeze(name: str) -> ModuleType:
    """Imports a module with the garbage collector off, and hides what it made from later collections.

    Collecting takes a fifth of an import's time, and writes to each object, so a fork would get its own copy of every
    page.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or numpy's threads spin on every core after each product
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.enable()


def skip_httpx_command() -> None:
    """httpx imports a command line of its own, with rich, click and pygments, unless that fails."""
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
