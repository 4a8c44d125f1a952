"""`gyrus mcp` in a working directory whose HEAD and files move."""

import json
import socket
import subprocess

from gyrus_cli.checkout import Checkout
from tests.gateway.mcp.agent import over_stdio
from tests.repositories import GitRepo


def warnings(text):
    return "\n".join(line for line in text.split("\n") if line.startswith("Warning: "))


def test_the_local_stack_indexes_a_new_checkout_and_sees_each_commit(stack, tenant, repo):
    first = repo.commit({"src/a.py": "def walrus():\n    return 1\n"})
    with over_stdio(stack, repo.path / "src", GYRUS_API_KEY=tenant.key) as agent:
        assert f"project at {first[:12]}" in agent.read("retrieve", question="walrus")
        assert "1|def walrus():" in agent.read("symbol", name=f"{repo.path}/src/a.py:2")
        repo.switch("feature", "HEAD")
        second = repo.commit({"src/b.py": "def narwhal():\n    return 2\n"})
        assert f"in project at {second[:12]}\n1|def narwhal():" in agent.read("symbol", name="narwhal")
        repo.write({"src/b.py": "def narwhal():\n    return 3\n"})
        assert "2|    return 3" in agent.read("symbol", name="narwhal")
        assert "src/b.py" in warnings(agent.read("symbol", name="narwhal", at="HEAD"))
        repo.git("switch", "--quiet", "--discard-changes", "main")
        assert "0 matching lines" in agent.read("grep", pattern="narwhal")
        assert "The working directory is project." in agent.read("repositories")


def test_without_the_working_tree_a_teams_server_says_what_differs(stack, tenant, repo, tmp_path):
    names = ["committed", "staged", "unstaged", "deleted", "untouched"]
    pushed = repo.commit({f"{name}.py": f"def walrus_{name}():\n    return 'walrus'\n" for name in names})
    clone = repo.clone(tmp_path / "clone")
    later = repo.commit({"theirs.py": "WALRUS = 'walrus'\n"})
    tenant.index(repo)
    clone.git("config", f"url.{tmp_path}/.insteadOf", "work:")
    clone.git("remote", "set-url", "origin", "work:project.git/")
    clone.commit({"committed.py": "A = 1\n"})
    clone.commit({"new.py": "B = 1\n"})
    clone.write({"staged.py": "C = 1\n"})
    clone.git("add", "staged.py")
    clone.write({"unstaged.py": "D = 1\n", "deleted.py": None})

    variables = {"GYRUS_URL": stack.url, "GYRUS_API_KEY": tenant.key, "GYRUS_WORKING_TREE": "false"}
    with over_stdio(stack, clone.path, "legacy", **variables) as agent:
        for text in (agent.read("retrieve", question="walrus"), agent.read("grep", pattern="walrus")):
            assert text.startswith("Warning: ")
            assert f"project at {pushed[:12]}" in text
            assert "2 commits, unpushed" in warnings(text)
            assert "lines: committed.py, staged.py, unstaged.py." in warnings(text)
            assert "no longer on disk: deleted.py." in warnings(text)
            assert "untouched" not in warnings(text)
        assert warnings(agent.read("grep", pattern="walrus", at=later)) == ""

        clone.git("remote", "set-url", "origin", "git@example.invalid:team/other.git")
        assert "is not indexed. Name one that is with `repo`" in agent.error("retrieve", question="walrus")
        assert "is not indexed" in agent.error("remember", text="This must not reach the whole organisation.")
        assert f"project at {later[:12]}" in agent.read("grep", pattern="walrus", repo="project")


def test_tools_are_listed_while_the_server_is_down_and_stdout_is_only_protocol(stack, tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    requests = [("initialize", hello), ("tools/list", {}), ("tools/call", {"name": "repositories"})]
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        env = {"GYRUS_URL": f"http://127.0.0.1:{closed.getsockname()[1]}", "GYRUS_API_KEY": "gyr_key"}
        with stack.popen("mcp", "--directory", tmp_path, env=env, stdin=subprocess.PIPE) as server:
            results = []
            for number, (method, params) in enumerate(requests):
                message = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
                print(json.dumps(message), file=server.stdin, flush=True)
                results.append(next(r for r in map(json.loads, server.stdout) if "id" in r)["result"])
            assert server.communicate(timeout=60) == ("", "")
    assert server.returncode == 0
    assert results[1]["tools"][0]["name"] == "retrieve"
    assert results[2]["isError"]
    assert "Cannot reach the gateway" in results[2]["content"][0]["text"]


def test_line_endings_links_and_odd_names_are_no_difference(tmp_path, monkeypatch):
    repo = GitRepo(tmp_path / "project")
    (repo.path / "link").symlink_to("a.txt")
    names = ["a.txt", "dos.txt", "sub/ü *.txt", ":odd", "folder"]
    commit = repo.commit(dict.fromkeys(names, "one\ntwo\n") | {"dos.txt": "one\r\n"})
    repo.write({"a.txt": "one\r\ntwo\r\n", ":odd": "three\n", "folder": None, "folder/inner": ""})
    monkeypatch.chdir(repo.path / "sub")
    found = Checkout.here().differences(commit, [*names, "link", "never there"])
    assert found == {":odd": "changed", "folder": "missing"}
