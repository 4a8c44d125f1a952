"""`gyrus login`, and the commands that use what it keeps."""

import json
import re

from tests.clients import Operator
from tests.gateway.access.steps import as_owner
from tests.gateway.mcp.agent import over_stdio
from tests.gateway.sign_in.steps import client_of


def test_one_sign_in_serves_commands_and_an_agent_until_logout(stack, url, company, signed_in, tmp_path):
    env, file = {"GYRUS_HOME": str(tmp_path / "home")}, tmp_path / "home/login.json"
    with stack.popen("login", url, "--no-browser", env=env) as login:
        code = re.search(rf"{url}/device .* (\w{{4}}-\w{{4}})", login.stderr.readline())[1]

        def enter(typed):
            return signed_in.http.post("/api/device-consents", json={"code": typed}).status_code

        assert [enter("AAAA-AAAA"), enter(code.lower().replace("-", " ")), enter(code)] == [404, 200, 404]
        assert f"as ana (write) in the tenant {company.name}" in login.communicate()[0]
    assert file.stat().st_mode & 0o777 == 0o600

    with over_stdio(stack, tmp_path, **env) as agent:
        assert agent.read("repositories") == "0 indexed."
        as_owner(stack, "UPDATE tokens SET expires_at = now() WHERE tenant_id = :id AND kind = 'access'", id=company.id)
        file.write_text(json.dumps(json.loads(file.read_text()) | {"expires_at": 0}))
        commands = [stack.popen("admin", "whoami", "--json", env=env) for _ in range(3)]
        assert [json.loads(command.communicate()[0])["member"] for command in commands] == ["ana"] * 3
        assert agent.read("repositories") == "0 indexed."
    spent = "SELECT count(*) FROM tokens WHERE tenant_id = :id AND kind = 'refresh' AND is_spent"
    assert as_owner(stack, spent, id=company.id) == [(1,)]

    http = client_of(url, json.loads(file.read_text())["access_token"])
    assert [http.post(path).status_code for path in ("/api/session", "/api/sign-in-links")] == [403, 403]
    assert stack.json("open", "--print", env=env)["url"] == f"{url}/sign-in"

    stack.json("mcp", "install", "opencode", "--no-sign-in", env=env, cwd=tmp_path)
    stack.json("mcp", "install", "opencode", "--http", env=env, cwd=tmp_path)
    entry = json.loads((tmp_path / "opencode.json").read_text())["mcp"]["gyrus"]
    assert entry == {"type": "remote", "url": f"{url}/mcp"}

    assert stack.json("logout", env=env) == {"url": url, "revoked": True}
    assert not file.exists()
    assert http.get("/api/me").status_code == 401


def test_an_operator_gives_a_domain_and_an_admin_admits_it(stack, tenant):
    Operator(stack).cli("admin", "tenant", "change", tenant.name, "--domain", "Example.test")
    admitted = tenant.cli("admin", "admission", "set", "--domain", "example.test", "--role", "write")
    assert "write on no repository" in admitted.stdout, admitted.stderr
