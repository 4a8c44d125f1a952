import json

import yaml

from tests.harness import CHECKOUT

DEPLOY = CHECKOUT / "deploy"
DASHBOARDS = {path.name: json.loads(path.read_text()) for path in (DEPLOY / "grafana/dashboards").iterdir()}
PANELS = [panel for dashboard in DASHBOARDS.values() for panel in dashboard["panels"]]
QUERIES = [target["expr"].replace("$__rate_interval", "5m") for panel in PANELS for target in panel["targets"]]
ALERTS = {rule["alert"]: rule for rule in yaml.safe_load((DEPLOY / "alerts.yml").read_text())["groups"][0]["rules"]}
