"""The Helm chart: what it renders, that Kubernetes accepts it, and that its commands and environment run."""

import json
import re
import subprocess

import pytest

from tests.clients import Client
from tests.deploy.chart import CHART, NAMESPACE, ChartDeployment, by_name, containers, helm, render
from tests.deploy.compose import compose_config, make_secrets
from tests.deploy.conftest import Team
from tests.deploy.kubernetes import api_server, custom_resource
from tests.harness import eventually

pytestmark = pytest.mark.full

EVERYTHING = {
    "settings": {"GYRUS_JUDGE": "typesafe", "GYRUS_WRITER": "anthropic", "GYRUS_JUDGE_TOKEN_RATE": 1_000_000},
    "authorities": "company",
    "image": {"pullSecrets": ["registry"]},
    "pools": {"large": {"retrieve": {"replicas": 3, "nodeSelector": {"size": "large"}}}, "7": {}},
    "ingress": {"host": "gyrus.example.com", "className": "nginx", "tlsSecret": "tls"},
    "monitoring": {"podMonitor": True},
    "keda": {"prometheusUrl": "http://prometheus.monitoring:9090"},
}
IS_SECRET = re.compile(r".*(_KEY|_SECRET|_DATABASE_URL|_REDIS_URL)")


@pytest.mark.parametrize("values", [{}, EVERYTHING])
def test_helm_lint_passes(values):
    done = helm("lint", "--strict", CHART, values=values)
    assert done.returncode == 0, done.stdout


def test_an_api_server_accepts_it_under_the_restricted_pod_security_standard(tmp_path):
    labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}}
    kinds = [("keda.sh", "v1alpha1", "ScaledObject"), ("monitoring.coreos.com", "v1", "PodMonitor")]
    with api_server(tmp_path) as kubectl:
        kubectl("apply", "--filename=-", objects=[namespace, *(custom_resource(*kind) for kind in kinds)])
        kubectl("wait", "--for=condition=established", "crd", "--all")
        apply = ("apply", "--server-side", "--validate=strict", "--warnings-as-errors", f"--namespace={NAMESPACE}")
        done = kubectl(*apply, "--filename=-", objects=render(EVERYTHING))
    assert done.returncode == 0, done.stderr


def test_each_service_is_given_the_same_secrets_as_under_compose(tmp_path):
    make_secrets(tmp_path / ".env")
    services = json.loads(compose_config(tmp_path / ".env").stdout)["services"]
    for name, container in containers(render({"settings": EVERYTHING["settings"]})).items():
        by_reference = {variable["name"] for variable in container["env"] if "valueFrom" in variable}
        assert by_reference == set(filter(IS_SECRET.fullmatch, services[name]["environment"]))


def test_a_secret_among_the_settings_is_refused():
    done = helm("template", "gyrus", CHART, values={"settings": {"OPENAI_API_KEY": "walrus"}})
    assert "OPENAI_API_KEY is a secret" in done.stderr


def test_a_large_number_stays_a_plain_number():
    variables = containers(render(EVERYTHING))["judge"]["env"]
    assert {"name": "GYRUS_JUDGE_TOKEN_RATE", "value": "1000000"} in variables


def test_the_judge_and_the_writer_run_only_when_they_are_set():
    assert {"judge", "writer"}.isdisjoint(containers(render({})))


def test_a_pool_has_its_own_values_over_those_of_the_default_pool():
    objects = render(EVERYTHING)
    scaled = by_name(objects, "ScaledObject")
    assert scaled["retrieve-large"]["spec"]["minReplicaCount"] == 3
    assert scaled["retrieve"]["spec"]["minReplicaCount"] == 2
    assert containers(objects)["retrieve-large"]["resources"] == containers(objects)["retrieve"]["resources"]
    assert "replicas" not in by_name(objects, "Deployment")["retrieve-large"]["spec"]  # or an upgrade would undo KEDA


def test_an_empty_list_of_peers_admits_nobody():
    policies = by_name(render({"networkPolicy": {"gatewayFrom": [], "metricsFrom": []}}), "NetworkPolicy")
    assert [policy["spec"]["ingress"] for policy in policies.values() if "ingress" in policy["spec"]] == []


def test_its_commands_and_environment_serve_a_pool_and_keda_finds_its_metrics(open_folder, from_wheel, writer, forge):
    settings = writer.env() | {"GYRUS_GIT_HOSTS": forge.host}
    keys = {name: settings.pop(name) for name in list(settings) if IS_SECRET.fullmatch(name)}
    values = {"settings": settings, "pools": {"large": {}}, "keda": EVERYTHING["keda"]}
    deployment = ChartDeployment(open_folder / "chart", from_wheel, values, keys)
    try:
        deployment.up()
        deployment.wait(deployment.start("retrieve-large"), deployment.start("ingest-large"))
        team = Team(Client(deployment, deployment.env["GYRUS_FIRST_KEY"]), forge)
        team.client.post("/api/credentials", url=forge.url, token=forge.token)
        team.push("shop", {"billing.py": "def refund(invoice):\n    return 0\n"})
        operator = Client(deployment, deployment.run("migrate", "admin", "bootstrap").strip())
        operator.patch("/api/operator/tenants/local/repos/shop", pool="large")
        commit = team.push("shop", {"billing.py": "def refund(invoice):\n    return -invoice.total\n"})

        answer = team.client.post("/api/ask", repo="shop", question="How is an invoice refunded?")
        assert answer["commit"] == commit
        assert answer["outcome"] == "complete"

        (gateway,) = deployment.running("gateway")
        with _prometheus_scraping(open_folder / "chart", gateway.port, deployment.ports["prometheus"]) as prometheus:
            try:
                for scaled in by_name(deployment.objects, "ScaledObject").values():
                    query = scaled["spec"]["triggers"][0]["metadata"]["query"]
                    eventually(lambda query=query: len(deployment.query(query)) == 1)
            finally:
                prometheus.kill()
    finally:
        deployment.down()


def _prometheus_scraping(folder, gateway_port, port):
    """With the labels that a cluster's Prometheus gives to a pod's metrics."""
    target = {"targets": [f"127.0.0.1:{gateway_port}"], "labels": {"namespace": NAMESPACE, "pod": "gyrus-gateway-1"}}
    job = {"job_name": "gyrus", "scrape_interval": "1s", "static_configs": [target]}
    (folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    command = ["prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=samples"]
    return subprocess.Popen([*command, f"--web.listen-address=127.0.0.1:{port}"], cwd=folder)
