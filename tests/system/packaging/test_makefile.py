import json
import re
import shutil
import stat
import subprocess
import sys

import pytest

from tests.harness import CHECKOUT, Stack, clean_env
from tests.system.packaging.installing import git

RECORDER = f"""#!{sys.executable}
import json, sys
print(json.dumps(sys.argv[1:]), file=open("calls", "a"))
print(json.dumps({{"name": "it's $named"}}))
"""


def make(folder, *args, env=None):
    inherited = {name: value for name, value in (env or clean_env()).items() if name not in ("Q", "REPO", "MAKEFLAGS")}
    return subprocess.run(["make", *args], cwd=folder, env=inherited, capture_output=True, text=True)


@pytest.mark.parametrize(
    "text", ['it\'s "quoted", 50% #1', "$(shell touch hit) `touch hit` $(touch hit) $HOME", "--help; a\\b\nKöln"]
)
def test_the_question_and_the_path_reach_gyrus_as_they_were_typed(tmp_path, text):
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    scripts = tmp_path / ".venv/bin"
    scripts.mkdir(parents=True)
    (scripts / "python").symlink_to(sys.executable)
    (scripts / "gyrus").write_text(RECORDER)
    (scripts / "gyrus").chmod(0o755)

    done = make(tmp_path, "--old-file=.venv/installed", "run", f"Q={text}", f"REPO={text}")

    assert done.returncode == 0, done.stderr
    calls = {call[0]: call for call in map(json.loads, (tmp_path / "calls").read_text().splitlines())}
    assert calls["index"] == ["index", "--detach", "--json", "--", text]
    assert calls["ask"] == ["ask", "--repo=it's $named", "--", text]
    assert not (tmp_path / "hit").exists()


def test_secrets_are_made_once_and_kept_private(tmp_path):
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    shutil.copytree(CHECKOUT / "deploy", tmp_path / "deploy")
    env_file = tmp_path / ".env"
    env_file.write_text("GYRUS_REDIS_PASSWORD=chosen")
    assert make(tmp_path, "secrets").returncode == 0
    first = env_file.read_text()
    assert make(tmp_path, "secrets").returncode == 0

    values = dict(line.split("=") for line in env_file.read_text().splitlines())
    assert env_file.read_text() == first
    assert values["GYRUS_REDIS_PASSWORD"] == "chosen"
    named = re.findall(r"\$\{(GYRUS_\w+(?:_PASSWORD|(?<!_API)_KEY)):", (CHECKOUT / "docker-compose.yml").read_text())
    assert set(values) == set(named)
    assert len(set(values.values())) == len(values)
    assert stat.S_IMODE(env_file.stat().st_mode) == 0o600


@pytest.mark.full
@pytest.mark.long
def test_make_run_in_a_fresh_clone(checkout_copy, repository, tmp_path):
    git(tmp_path, "clone", "--quiet", str(checkout_copy), "a clone")
    stack = Stack(tmp_path / "home", own_servers=True)
    try:
        done = make(tmp_path / "a clone", "run", f"REPO={repository}", "Q=How's an invoice refunded?", env=stack.env)
    finally:
        stack.stop()
    assert done.returncode == 0, done.stderr
    assert "refund_invoice" in done.stdout
    assert stack.url in done.stdout
