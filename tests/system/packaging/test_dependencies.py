"""pyproject.toml gives ranges, so that Gyrus installs beside other packages, and the lock gives exact versions."""

import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.harness import CHECKOUT
from tests.system.packaging.installing import uv

PYPROJECT, LOCK = CHECKOUT / "pyproject.toml", CHECKOUT / "requirements.lock"
PROJECT = tomllib.loads(PYPROJECT.read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def applies_here(requirement, extra=""):
    return requirement.marker is None or requirement.marker.evaluate({"extra": extra})


def test_every_dependency_has_a_range_with_two_ends():
    declared = map(Requirement, [*PROJECT["dependencies"], *(each for extra in EXTRAS.values() for each in extra)])
    unbounded = [each.name for each in declared if {clause.operator for clause in each.specifier} != {">=", "<"}]
    assert unbounded == ["certifi"]


def test_the_lock_pins_every_dependency_direct_or_not():
    locked = [Requirement(line) for line in LOCK.read_text().splitlines() if not line.startswith("#")]
    pins = {
        canonicalize_name(each.name): str(each.specifier).removeprefix("==") for each in locked if applies_here(each)
    }
    pending = list(filter(applies_here, map(Requirement, PROJECT["dependencies"] + EXTRAS["dev"])))
    seen = set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        assert name in pins, f"{name} is not in requirements.lock: run `make lock`"
        assert pins[name] in requirement.specifier, f"{requirement} is locked at {pins[name]}: run `make lock`"
        for extra in {"", *requirement.extras} - {extra for seen_name, extra in seen if seen_name == name}:
            seen.add((name, extra))
            pending += [need for need in map(Requirement, metadata.requires(name) or []) if applies_here(need, extra)]


@pytest.mark.full
@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("platform", ["x86_64-apple-darwin", "aarch64-apple-darwin", "aarch64-manylinux_2_28"])
@pytest.mark.parametrize("lock", [["--constraints", LOCK], []], ids=["locked", "unlocked"])
def test_it_installs_without_a_compiler_on_macos_13_and_on_arm(platform, python, lock):
    target = ["--python-platform", platform, "--python-version", python, "--only-binary", ":all:"]
    resolved = uv("pip", "compile", *target, *lock, PYPROJECT, MACOSX_DEPLOYMENT_TARGET="13.0")
    assert "onnxruntime==" in resolved
