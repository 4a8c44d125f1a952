"""Renders the Helm chart, and runs what it renders as processes, in the way that the compose file is run."""

import json
import subprocess

import yaml

from tests.deploy.compose import Deployment
from tests.harness import CHECKOUT

CHART = CHECKOUT / "deploy/helm/gyrus"
NAMESPACE = "tools"


def helm(*args, values):
    command = ["helm", *args, "--namespace", NAMESPACE, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values), capture_output=True, text=True)


def render(values):
    done = helm("template", "gyrus", CHART, values=values)
    assert done.returncode == 0, done.stderr
    return list(filter(None, yaml.safe_load_all(done.stdout)))


def by_name(objects, *kinds):
    return {each["metadata"]["name"].removeprefix("gyrus-"): each for each in objects if each["kind"] in kinds}


def containers(objects):
    workloads = by_name(objects, "Deployment", "Job")
    return {name: each["spec"]["template"]["spec"]["containers"][0] for name, each in workloads.items()}


class ChartDeployment(Deployment):
    """Postgres and Redis are the compose file's, and stand for the external ones."""

    def __init__(self, folder, gyrus, values, provider_keys):
        super().__init__(folder, gyrus, {})
        secret = self.services["migrate"]["environment"] | self.env | provider_keys
        self.objects = render(values)
        ours = {name: _as_service(container, secret) for name, container in containers(self.objects).items()}
        self.services = {name: self.services[name] for name in ("postgres", "redis")} | ours


def _as_service(container, secret):
    environment = {}
    for variable in container["env"]:
        if "value" in variable:
            environment[variable["name"]] = variable["value"]
        elif (reference := variable["valueFrom"]["secretKeyRef"])["key"] in secret or not reference.get("optional"):
            environment[variable["name"]] = secret[reference["key"]]
    probe = container.get("readinessProbe")
    check = {"healthcheck": {"test": ["CMD", "python", "-c", _as_python(probe)]}} if probe else {}
    return {"command": container["args"], "environment": environment, **check}


def _as_python(probe):
    if "tcpSocket" in probe:
        return f"import socket; socket.create_connection(('127.0.0.1', {probe['tcpSocket']['port']}))"
    url = "http://127.0.0.1:{port}{path}".format(**probe["httpGet"])
    return f"import httpx; httpx.get({url!r}, trust_env=False, timeout={probe['timeoutSeconds']}).raise_for_status()"
