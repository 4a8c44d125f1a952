"""Settings for code that runs in the test's own process."""

import os

import pytest

from gyrus_shared.settings import settings


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """`configure(NAME=value)` sets variables, in an environment that starts with no settings and no keys."""
    for name in [name for name in os.environ if name.startswith("GYRUS_") or name.endswith("_API_KEY")]:
        monkeypatch.delenv(name)

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        settings.cache_clear()

    set_variables(GYRUS_HOME=tmp_path)
    yield set_variables
    settings.cache_clear()
