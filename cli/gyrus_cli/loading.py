"""Importing much code quickly."""

import gc
import os
import sys
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Modules never become garbage, and looking among them for some takes a fifth of an import's time.

    A collection also writes to each object that it looks at, so a fork would get its own copy of every page.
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
