"""A real Kubernetes API server over etcd, on loopback. It has no nodes and no controllers, so nothing runs in it."""

import subprocess
from contextlib import ExitStack, contextmanager

import yaml
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.deploy.compose import unused_port
from tests.harness import eventually

TOKEN = "stand-in-cluster-token"


@contextmanager
def api_server(folder):
    """Gives a function that runs kubectl against it."""
    etcd, peers, port = f"http://127.0.0.1:{unused_port()}", f"http://127.0.0.1:{unused_port()}", unused_port()
    key = rsa.generate_private_key(65537, 2048)
    (folder / "key.pem").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
    (folder / "tokens.csv").write_text(f"{TOKEN},admin,1,system:masters\n")
    commands = {
        "etcd": [
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peers}",
            "--unsafe-no-fsync",
        ],
        "kube-apiserver": [
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            "--cert-dir=certificates",
            "--token-auth-file=tokens.csv",
            "--service-cluster-ip-range=10.96.0.0/16",
            "--service-account-issuer=https://cluster.invalid",
            "--service-account-key-file=key.pem",
            "--service-account-signing-key-file=key.pem",
        ],
    }

    def kubectl(*args, objects=()):
        access = [f"--server=https://127.0.0.1:{port}", f"--token={TOKEN}", "--insecure-skip-tls-verify"]
        command = ["kubectl", "--kubeconfig=/dev/null", f"--cache-dir={folder / 'cache'}", *access, *args]
        return subprocess.run(command, input=yaml.safe_dump_all(objects), capture_output=True, text=True)

    with ExitStack() as running:
        for program, options in commands.items():
            log = running.enter_context((folder / f"{program}.log").open("w"))
            server = running.enter_context(subprocess.Popen([program, *options], cwd=folder, stdout=log, stderr=log))
            running.callback(server.kill)
        eventually(lambda: kubectl("get", "--raw=/readyz").returncode == 0, 180)
        yield kubectl


def custom_resource(group, version, kind):
    """Makes the server know another project's kind, though not its fields."""
    plural, anything = f"{kind.lower()}s", {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    versions = [{"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": anything}}]
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": versions,
        },
    }
