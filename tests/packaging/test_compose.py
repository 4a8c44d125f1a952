"""The compose file and its Prometheus configuration, as far as they can be checked without a container engine."""

import contextlib
import json
import shutil
import subprocess
import sys

import httpx
import pytest
import yaml

from gyrus_cli.stack import health, install
from gyrus_cli.stack.programs import OPTIONAL, SERVICES
from tests.packaging.installing import CHECKOUT
from tests.stack.harness import Stack, clean_env, eventually

COMPOSE = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]
PROMETHEUS = CHECKOUT / "deploy/prometheus.yml"
NAMES = {service.name for service in SERVICES}
ALL = NAMES | set(OPTIONAL)


def test_compose_runs_and_scrapes_what_the_local_stack_runs():
    assert {name for name, each in COMPOSE.items() if each.get("command", [""])[0] == "serve"} == ALL
    (discovery,) = yaml.safe_load(PROMETHEUS.read_text())["scrape_configs"][0]["dns_sd_configs"]
    assert set(discovery["names"]) == ALL
    assert {COMPOSE[name]["environment"]["GYRUS_METRICS_ADDRESS"] for name in ALL} == {f"0.0.0.0:{discovery['port']}"}
    assert COMPOSE["postgres"]["image"].endswith(f"-pg{install.POSTGRES_MAJOR}")


def test_containers_are_closed_checked_and_not_root():
    assert [name for name, each in COMPOSE.items() if "ports" in each] == ["gateway"]
    assert [name for name, each in COMPOSE.items() if "healthcheck" not in each] == ["migrate"]
    assert all(each["user"] != "root" for each in COMPOSE.values() if "image" in each)
    assert "\nUSER 10001" in (CHECKOUT / "Dockerfile").read_text()
    for name in ALL:
        assert ("_API_KEY" in str(COMPOSE[name])) == (name in ("ingest", "retrieve", "judge", "writer"))
        assert ("SECRET_KEY" in str(COMPOSE[name])) == (name in ("gateway", "ingest"))
        assert "OWNER_PASSWORD" not in str(COMPOSE[name])
        assert "FIRST_KEY" not in str(COMPOSE[name])


@pytest.mark.full
def test_compose_accepts_the_file_only_with_secrets(tmp_path):
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    env_file = tmp_path / ".env"
    env_file.touch()

    def config():
        command = [*compose, "--env-file", env_file, "config", "--format", "json"]
        return subprocess.run(command, cwd=CHECKOUT, env=clean_env(), capture_output=True, text=True)

    assert "make secrets" in config().stderr
    subprocess.run([sys.executable, CHECKOUT / "deploy/make_secrets.py", env_file], check=True)
    done = config()
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["services"]["gateway"]["ports"][0]["host_ip"] == "127.0.0.1"


@pytest.mark.full
def test_a_real_prometheus_scrapes_every_service(tmp_path, repository):
    subprocess.run(["promtool", "check", "config", PROMETHEUS], check=True)
    with Stack(tmp_path / "home") as stack:
        stack.json("index", repository, "--no-embed")
        stack.json("retrieve", "refund", cwd=repository)
        # The containers' DNS is all that is replaced.
        config = yaml.safe_load(PROMETHEUS.read_text())
        config["global"]["scrape_interval"] = "1s"
        (job,) = config["scrape_configs"]
        job["static_configs"] = [
            {"targets": [httpx.URL(stack.metrics_url(name)).netloc.decode()], "labels": {"__meta_dns_name": name}}
            for name in job.pop("dns_sd_configs")[0]["names"]
            if name in NAMES
        ]
        (tmp_path / "prometheus.yml").write_text(yaml.safe_dump(config))
        address = f"127.0.0.1:{health.free_ports(1)[0]}"

        def services_with(query):
            with contextlib.suppress(httpx.HTTPError):
                reply = httpx.get(f"http://{address}/api/v1/query", params={"query": query}, trust_env=False)
                return {series["metric"]["service"] for series in reply.raise_for_status().json()["data"]["result"]}
            return set()

        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=samples", f"--web.listen-address={address}"]
        with subprocess.Popen(["prometheus", *options], cwd=tmp_path) as prometheus:
            try:
                eventually(lambda: services_with("up == 1") == NAMES)
                assert services_with('{__name__=~"gyrus_.+_total"} > 0') == NAMES
            finally:
                prometheus.terminate()
        assert httpx.get(f"{stack.url}/metrics", trust_env=False).status_code == 404
