"""A real local stack in a home of its own, driven through the `gyrus` command."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from gyrus_cli.stack import install, postgres, processes, programs, state
from gyrus_cli.stack.home import Home

CHECKOUT = Path(__file__).parents[1]


def clean_env():
    """The environment without the developer's own Gyrus settings, but for where downloads come from."""
    kept = ("GYRUS_CONDA_CHANNEL", "GYRUS_LOCAL_MODEL")
    return {name: value for name, value in os.environ.items() if not name.startswith("GYRUS_") or name in kept}


def eventually(condition, secs=90):
    """Wait for `condition()` to give something true, and return that."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        assert waited < secs, "the condition never came true"
        time.sleep(min(0.05 + waited / 20, 0.25))  # asking often slows what is being waited for
    return result


class Stack:
    """`with Stack(tmp_path / "home") as stack:` starts it and, whatever happens, stops it."""

    def __init__(self, home, env=None, *, command=(sys.executable, "-P", "-m", "gyrus_cli"), own_servers=False):
        self.home = Path(home).resolve()
        self.env = clean_env() | {"GYRUS_HOME": str(self.home)} | (env or {})
        self.command = command
        self.layout = Home(self.home)
        if not own_servers and not (self.home / "servers").is_symlink():  # download them once, not once a home
            self.home.mkdir(parents=True, exist_ok=True)
            (self.home / "servers").symlink_to(install.shared_folder())

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.json("up")
        return self

    def stop(self):
        processes.stop_all(self.layout)

    def popen(self, *args, cwd=None, env=None, **options):
        """Start `gyrus ARGS`. A variable given as None is unset."""
        merged = {name: str(value) for name, value in (self.env | (env or {})).items() if value is not None}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*self.command, *map(str, args)]
        return subprocess.Popen(command, cwd=cwd or "/", env=merged, encoding="utf-8", **(pipes | options))

    def run(self, *args, timeout=600, **options):
        """Run `gyrus ARGS` to its end, whatever its exit status."""
        with self.popen(*args, **options) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
            finally:
                process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def json(self, *args, **options):
        """The reply of `gyrus ARGS --json`, which must succeed."""
        done = self.run(*args, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    @property
    def url(self):
        return state.load_launch(self.layout).url

    @property
    def api_key(self):
        return self.layout.key_file.read_text().strip()

    @property
    def database_url(self):
        return self.env.get("GYRUS_DATABASE_URL") or postgres.url(self.layout, postgres.SERVICE)

    @property
    def owner_database_url(self):
        named = self.env.get("GYRUS_MIGRATION_DATABASE_URL") or self.env.get("GYRUS_DATABASE_URL")
        return named or postgres.url(self.layout, postgres.OWNER)

    @property
    def redis_url(self):
        return self.env.get("GYRUS_REDIS_URL") or programs.redis_url(self.layout)

    def metrics_url(self, service):
        return f"http://127.0.0.1:{state.load_launch(self.layout).metrics_ports[service]}/metrics"

    def pid(self, name):
        """The pid of a service, "postgres", "redis" or "supervisor"; None while it is down."""
        status = state.load_statuses(self.layout).get(name)
        return status and status.pid

    def processes(self):
        return list(processes.find(self.layout))
