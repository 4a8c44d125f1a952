"""What can be told of deploy/ without running Gyrus."""

import json
import re
import shutil
import stat
import subprocess
from pathlib import Path

import pytest
import yaml

from gyrus_shared.providers import provider
from tests.deploy.compose import compose_config, make_secrets
from tests.deploy.dashboards import ALERTS, DASHBOARDS, DEPLOY, PANELS
from tests.harness import CHECKOUT
from tests.shared.providers.environment import configure

__all__ = ["configure"]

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


def test_ollama_is_looked_for_on_the_host_and_not_in_the_writers_container(configure):
    writer = yaml.safe_load((CHECKOUT / "docker-compose.yml").read_text())["services"]["writer"]
    default = writer["environment"]["GYRUS_OLLAMA_HOST"].partition(":-")[2].rstrip("}")
    configure(GYRUS_WRITER="ollama", GYRUS_WRITER_MODEL="any", GYRUS_OLLAMA_HOST=default)
    assert writer["extra_hosts"] == [provider("writer").host.replace("11434", "host-gateway")]


def test_make_secrets_opens_what_containers_read_whatever_the_umask(tmp_path):
    shutil.copytree(DEPLOY, tmp_path / "deploy")
    shutil.copy(CHECKOUT / "Makefile", tmp_path)
    subprocess.run(["chmod", "-R", "go=", "deploy"], cwd=tmp_path, check=True)
    subprocess.run(["make", "secrets"], cwd=tmp_path, check=True, capture_output=True)
    mounted = [tmp_path / path for path in re.findall(r"- \./([^:]+):", (CHECKOUT / "docker-compose.yml").read_text())]
    read = [path for mount in mounted for path in (mount, *mount.rglob("*"))]
    assert {path.stat().st_mode & stat.S_IROTH for path in read} == {stat.S_IROTH}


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


@pytest.mark.full
def test_an_authority_ssh_keys_and_a_folder_need_no_edit_of_the_compose_file(tmp_path):
    (env_file := tmp_path / ".env").write_text(
        "GYRUS_CA_BUNDLE=/ca.pem\nGYRUS_SSH_FOLDER=/keys\nGYRUS_LOCAL_ROOTS=/code\n"
    )
    make_secrets(env_file)
    config = compose_config(env_file, "deploy/authority.yml", "deploy/ssh.yml", "deploy/folders.yml")
    ingest = json.loads(config.stdout)["services"]["ingest"]
    mounted, environment = {each["source"]: each["target"] for each in ingest["volumes"]}, ingest["environment"]
    assert mounted.keys() == {"mirrors", "models", "cache", "/ca.pem", "/keys", "/code"}
    assert environment["SSL_CERT_FILE"] == environment["GIT_SSL_CAINFO"] == mounted["/ca.pem"]
    assert environment["GYRUS_LOCAL_ROOTS"] == mounted["/code"]
