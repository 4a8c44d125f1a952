"""What can be told of deploy/ without running Gyrus."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.deployment.compose import compose_config, make_secrets
from tests.deployment.dashboards import ALERTS, DASHBOARDS, DEPLOY, PANELS
from tests.packaging.installing import CHECKOUT

ALERT_TESTS = Path(__file__).with_name("alerts.yml")


def test_grafana_is_given_the_dashboards_and_their_source_and_opens_on_the_judge():
    grafana = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]["grafana"]
    mounted = {target: CHECKOUT / source for source, target, *_ in (each.split(":") for each in grafana["volumes"])}

    def provisioned(kind):
        (path,) = mounted[f"/etc/grafana/provisioning/{kind}"].iterdir()
        return yaml.safe_load(path.read_text())

    (source,), (provider,) = provisioned("datasources")["datasources"], provisioned("dashboards")["providers"]
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}
    assert {path.name for path in mounted[provider["options"]["path"]].iterdir()} == set(DASHBOARDS)
    home = Path(grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert str(home.parent) == provider["options"]["path"]
    assert "gyrus_judge_decisions_total" in DASHBOARDS[home.name]["panels"][0]["targets"][0]["expr"]


def test_every_alert_is_tested_and_explained():
    manual = (CHECKOUT / "docs/operations.md").read_text()
    assert [name for name in ALERTS if f"`{name}`" not in manual or f'"{name}"' not in ALERT_TESTS.read_text()] == []


@pytest.mark.full
def test_promtool_accepts_the_configuration_and_the_alerts_fire():
    subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", ALERT_TESTS], check=True)


@pytest.mark.full
def test_compose_accepts_the_file_only_with_secrets(tmp_path):
    (env_file := tmp_path / ".env").touch()
    assert "make secrets" in compose_config(env_file).stderr
    make_secrets(env_file)
    services = json.loads(compose_config(env_file, "deploy/pool.yml").stdout)["services"]
    published = {name: port["host_ip"] for name, each in services.items() for port in each.get("ports", [])}
    assert published == {"gateway": "127.0.0.1", "grafana": "127.0.0.1"}


@pytest.mark.full
def test_with_the_first_releases_secrets_only_grafana_refuses_to_start(tmp_path):
    names = ("OWNER_PASSWORD", "SERVICE_PASSWORD", "REDIS_PASSWORD", "FIRST_KEY")
    (env_file := tmp_path / ".env").write_text("".join(f"GYRUS_{name}=chosen\n" for name in names))
    grafana = json.loads(compose_config(env_file).stdout)["services"]["grafana"]
    entrypoint = [word.replace("$$", "$") for word in grafana["entrypoint"]]
    done = subprocess.run(entrypoint, env=grafana["environment"], capture_output=True, text=True)
    assert done.returncode != 0
    assert "run make secrets" in done.stderr
