"""The compose file and its Prometheus configuration, as written. tests/deployment runs them."""

import yaml

from gyrus_cli.stack import install
from gyrus_cli.stack.programs import OPTIONAL, SERVICES
from tests.harness import CHECKOUT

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
    assert [name for name, each in COMPOSE.items() if "ports" in each] == ["gateway", "grafana"]
    assert [name for name, each in COMPOSE.items() if "healthcheck" not in each] == ["migrate"]
    assert all(each["user"] != "root" for each in COMPOSE.values() if "image" in each)
    assert not any("container_name" in each for each in COMPOSE.values())  # it would stop --scale
    assert "\nUSER 10001" in (CHECKOUT / "Dockerfile").read_text()
    for name in ALL:
        assert ("_API_KEY" in str(COMPOSE[name])) == (name in ("ingest", "retrieve", "judge", "writer"))
        assert ("SECRET_KEY" in str(COMPOSE[name])) == (name in ("gateway", "ingest"))
        assert "OWNER_PASSWORD" not in str(COMPOSE[name])
        assert "FIRST_KEY" not in str(COMPOSE[name])
