"""Runs the compose file with no container engine: each container is a process, with that file's command and
environment. Only host names, ports and the paths of volumes are changed."""

import itertools
import json
import os
import pwd
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import yaml

from gyrus_cli.stack import health, install
from tests.harness import CHECKOUT, clean_env, eventually

HOME = "/var/lib/gyrus"  # the Dockerfile's GYRUS_HOME
_PORTS = itertools.count(20_000 + 100 * (os.getpid() % 120))


def unused_port():
    """Never one twice, nor one that the system hands out: each is bound only seconds later, or again after a stop."""
    return next(port for port in _PORTS if health.first_free(port, 0) == port)


def compose_config(env_file, *files):
    """`docker compose config`, with every profile."""
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    options = [f"--file={name}" for name in ("docker-compose.yml", *files)]
    command = [*compose, *options, "--profile=*", "--env-file", env_file, "config", "--format", "json"]
    env = {name: value for name, value in clean_env().items() if not name.endswith("_API_KEY")}
    return subprocess.run(command, cwd=CHECKOUT, env=env, capture_output=True, text=True)


def make_secrets(env_file):
    subprocess.run([sys.executable, CHECKOUT / "deploy/make_secrets.py", env_file], check=True, capture_output=True)
    return dict(line.split("=", 1) for line in env_file.read_text().splitlines())


@dataclass
class Container:
    service: str
    process: subprocess.Popen
    log: Path
    port: int  # in place of 9100

    def stop(self, sign=signal.SIGTERM):
        self.process.send_signal(sign)
        return self.process.wait(60)

    def entries(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]


class Deployment:
    """`folder` must be open to other users, since Postgres does not run as root."""

    def __init__(self, folder, gyrus, settings):
        self.folder, self.gyrus, self.containers = folder, gyrus, []
        folder.mkdir(0o755)
        (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        self.env = make_secrets(folder / ".env")
        config = compose_config(folder / ".env", "deploy/pool.yml")
        assert config.returncode == 0, config.stderr
        self.services = json.loads(config.stdout)["services"]
        self.ports = {name: unused_port() for name in ("postgres", "redis", "gateway", "prometheus")}
        self.url = f"http://127.0.0.1:{self.ports['gateway']}"
        prefix = install.shared_folder() / f"postgres-{install.POSTGRES_MAJOR}"
        install.ensure_installed(prefix, os.environ.get("GYRUS_CONDA_CHANNEL", "conda-forge"))
        self._path = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
        self._as_postgres = {"user": pwd.getpwnam("nobody").pw_uid} if os.geteuid() == 0 else {}

    @property
    def redis_url(self):
        return self._environment("gateway", 0)["GYRUS_REDIS_URL"]

    def up(self):
        """All that is not running yet, but for the example of a pool."""
        for server in ("postgres", "redis"):
            self.running(server) or self.start(server)
        self.run("migrate", *self.services["migrate"]["command"])
        ours = [name for name, each in self.services.items() if (each.get("command") or [""])[0] == "serve"]
        self.wait(*[self.start(name) for name in ours if "--pool" not in self.services[name]["command"]])
        eventually(lambda: httpx.get(f"{self.url}/health", trust_env=False).json()["status"] == "ok")

    def down(self):
        """Gives how each of those that were running exited."""
        servers = self.running("prometheus") + self.running("redis") + self.running("postgres")
        ours = [each for each in self.running() if each not in servers]
        try:
            for each in ours:
                each.process.terminate()
            exits = {each.service: each.process.wait(60) for each in ours}
            for each in servers:
                each.stop(signal.SIGINT)
            return exits
        finally:
            for each in self.running():
                each.process.kill()

    def running(self, service=None):
        return [each for each in self.containers if each.process.poll() is None and service in (None, each.service)]

    def volume(self, name):
        (path := self.folder / "volumes" / name).mkdir(parents=True, exist_ok=True)
        return path

    def start(self, service):
        """One more replica."""
        home = self.folder / f"{service}-{len(self.containers)}"
        home.mkdir()
        port = unused_port()
        launch = {"postgres": self._postgres, "redis": self._redis, "prometheus": self._prometheus}.get(service)
        command = launch(home) if launch else self._ours(service, home, port)
        with (home / "log").open("w") as log:
            user = self._as_postgres if service == "postgres" else {}
            env = self._environment(service, port) | {"GYRUS_HOME": str(home)}
            process = subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log, **user)
        self.containers.append(container := Container(service, process, home / "log", port))
        if service in ("postgres", "redis"):
            self.wait(container)
        elif service == "prometheus":  # if it failed to start, every query would be empty and each wait would time out
            eventually(lambda: process.poll() is not None or self.query("vector(1)"))
            assert process.poll() is None, container.log.read_text()
        return container

    def run(self, service, *args):
        """What `docker compose run --rm SERVICE ARGS` prints."""
        env = self._environment(service, 0) | {"GYRUS_HOME": str(self.folder / "run")}
        done = subprocess.run([self.gyrus, *args], cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def is_healthy(self, container):
        """By the compose file's own health check."""
        check = self.services[container.service]["healthcheck"]["test"]
        kind, *test = (self._moved(word, container.port) for word in check)
        program = ["sh", "-c"] if kind == "CMD-SHELL" else []
        command = [word.replace("redis-cli", f"redis-cli -p {self.ports['redis']}") for word in [*program, *test]]
        env = self._environment(container.service, container.port)
        return subprocess.run(command, env=env, capture_output=True).returncode == 0

    def wait(self, *containers):
        for each in containers:
            eventually(lambda each=each: each.process.poll() is not None or self.is_healthy(each), 240)
            assert each.process.poll() is None, each.log.read_text()

    def in_postgres(self, command):
        """What `docker compose exec -T postgres COMMAND` does, with a shell's redirections."""
        env = self._environment("postgres", 0)
        done = subprocess.run(command, shell=True, cwd=self.folder, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def query(self, expression):
        with suppress(httpx.TransportError):
            url = f"http://127.0.0.1:{self.ports['prometheus']}/api/v1/query"
            if (reply := httpx.get(url, params={"query": expression}, trust_env=False)).status_code != 503:
                return reply.raise_for_status().json()["data"]["result"]
        return []

    def _moved(self, text, port):
        for server in ("postgres", "redis"):
            text = re.sub(rf"@{server}:\d+/", f"@127.0.0.1:{self.ports[server]}/", text)
        text = text.replace("0.0.0.0", "127.0.0.1")
        return re.sub(r"(?<=127\.0\.0\.1:)9100\b", str(port), re.sub(r"\b8000\b", str(self.ports["gateway"]), text))

    def _environment(self, service, port):
        given = {
            name: self._moved(value, port) for name, value in self.services[service].get("environment", {}).items()
        }
        # The model's download may need this machine's proxy and authorities.
        network = re.compile(r".*_proxy|SSL_CERT_.*|.*_CA_BUNDLE", re.IGNORECASE)
        env = {name: value for name, value in os.environ.items() if network.fullmatch(name)}
        env |= {"PATH": f"{self.gyrus.parent}{os.pathsep}{self._path}", "HOME": str(self.folder)}
        if service == "postgres":
            data = str(self.volume("postgres"))
            env |= {"PGDATA": data, "PGHOST": data, "PGPORT": str(self.ports["postgres"])}
        return env | given

    def _ours(self, service, home, port):
        for mount in self.services[service].get("volumes", []):
            (home / Path(mount["target"]).relative_to(HOME)).symlink_to(self.volume(mount["source"]))
        return [self.gyrus, *(self._moved(word, port) for word in self.services[service]["command"])]

    def _postgres(self, home):
        """As the image starts: a new volume gets the user and the database, and only the socket needs no password."""
        env, data = self._environment("postgres", 0), self.volume("postgres")
        if not (data / "PG_VERSION").exists():
            if self._as_postgres:
                shutil.chown(data, self._as_postgres["user"])
            run = {"env": env, "cwd": home, "check": True, "capture_output": True, "text": True, **self._as_postgres}
            options = [f"--username={env['POSTGRES_USER']}", "--auth-local=trust", "--auth-host=scram-sha-256"]
            subprocess.run(["initdb", "--no-sync", *options, *env["POSTGRES_INITDB_ARGS"].split()], **run)
            setup = f"CREATE DATABASE {env['POSTGRES_DB']}\nALTER ROLE {env['POSTGRES_USER']} PASSWORD "
            subprocess.run(["postgres", "--single", "postgres"], input=f"{setup}'{env['POSTGRES_PASSWORD']}'\n", **run)
        listen = ["--listen_addresses=127.0.0.1", f"--unix_socket_directories={data}"]
        return [*self.services["postgres"]["command"], *listen]

    def _redis(self, _home):
        return [*self.services["redis"]["command"], "--bind", "127.0.0.1", "--port", str(self.ports["redis"])]

    def _prometheus(self, home):
        """A list of what runs now stands in for DNS, and it scrapes every second."""
        for mount in self.services["prometheus"]["volumes"]:
            if mount["type"] == "bind":
                shutil.copy(mount["source"], home / Path(mount["target"]).name)
        config = yaml.safe_load((home / "prometheus.yml").read_text())
        config["global"] |= {"scrape_interval": "1s", "evaluation_interval": "1s"}
        (job,) = config["scrape_configs"]
        job["static_configs"] = [
            {"targets": [f"127.0.0.1:{each.port}"], "labels": {"__meta_dns_name": name}}
            for name in job.pop("dns_sd_configs")[0]["names"]
            for each in self.running()
            if name in (each.service, *(self.services[each.service]["networks"]["default"] or {}).get("aliases", ()))
        ]
        (home / "prometheus.yml").write_text(yaml.safe_dump(config))
        listen = f"--web.listen-address=127.0.0.1:{self.ports['prometheus']}"
        return ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=samples", listen]
