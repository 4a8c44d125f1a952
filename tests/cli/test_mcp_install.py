"""`gyrus mcp install`: the entry that each client gets, and that nothing else in its file changes."""

import codecs
import json
import random
import tomllib

import pytest
from typer.testing import CliRunner

from gyrus_cli.agents import jsonc
from gyrus_cli.main import create_app
from gyrus_shared.errors import BadInput, InvalidRequest

URL = "https://gyrus.example.com"
PLACES = {
    "claude": (".mcp.json", ".claude.json", ["mcpServers"]),
    "claude-code": (".mcp.json", ".claude.json", ["mcpServers"]),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", ["mcpServers"]),
    "opencode": ("opencode.json", ".config/opencode/opencode.json", ["mcp"]),
    "vscode": (".vscode/mcp.json", "**/Code/User/mcp.json", ["servers"]),
    "codex": (".codex/config.toml", ".codex/config.toml", ["mcp_servers"]),
}
JSONC = """// Köln office
{
\t"mcpServers": {
\t\t/* ours */
\t\t"other": {"command": "x // y"}, // keep
\t},
}
"""
TOML = """# Köln office
model = 'small'  # keep

[mcp_servers.other]
  command = "x"

# the sandbox
[sandbox]
mode = "strict"
"""


@pytest.fixture(autouse=True)
def project(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("GYRUS_API_KEY", "gyr_secret")
    for variable in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(variable, raising=False)
    (repo.path / "src").mkdir()
    monkeypatch.chdir(repo.path / "src")
    return repo.path


def install(*arguments):
    result = CliRunner().invoke(create_app(), ["mcp", "install", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def entry_in(file, section):
    value = (tomllib if file.suffix == ".toml" else json).loads(file.read_text())
    for key in (*section, "gyrus"):
        value = value[key]
    return value


def only_adds(old, new):
    rest = iter(new)
    return all(item in rest for item in old)


@pytest.mark.parametrize("client", PLACES)
def test_each_client_scope_and_transport(client, project, tmp_path):
    name, in_home, section = PLACES[client]
    file, printed = project / name, install(client, "--print")
    assert not file.exists()
    install(client)
    assert file.read_text() == printed
    stdio = entry_in(file, section)
    assert "mcp" in stdio.get("args", stdio["command"])
    assert "up to date" in install(client)

    install(client, "--url", URL)
    http = entry_in(file, section)
    assert http == json.loads(install(client, "--url", f"{URL}/mcp/", "--json"))["entry"]
    assert http["url"] == f"{URL}/mcp"
    assert file.read_text().count("gyrus-key" if client == "vscode" else "GYRUS_API_KEY") == 1 + (client == "vscode")
    assert "gyr_secret" not in file.read_text()
    install(client)
    assert entry_in(file, section) == stdio

    install(client, "--scope", "user")
    [own] = (tmp_path / "home").glob(in_home)
    assert entry_in(own, section).keys() == stdio.keys()


@pytest.mark.parametrize(("client", "text"), [("claude", JSONC), ("codex", TOML)])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [
        (b"", "utf-8"),
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_a_file_keeps_its_lines_encoding_and_line_endings(project, repo, client, text, newline, mark, encoding):
    name = PLACES[client][0]
    repo.write({name: text})
    install(client)
    clean = (project / name).read_text()
    assert only_adds(text.splitlines(), clean.splitlines())
    repo.write({name: mark + text.replace("\n", newline).encode(encoding)})
    install(client)
    assert (project / name).read_bytes() == mark + clean.replace("\n", newline).encode(encoding)


def test_an_entry_follows_the_files_indentation(project, repo):
    repo.write({".mcp.json": JSONC})
    install("claude", "--url", URL)
    assert '// keep\n\t\t"gyrus": {\n\t\t\t"type": "http",\n' in (project / ".mcp.json").read_text()


def test_the_users_own_fields_in_the_entry_stay(project, repo):
    mine = '"timeout": 5, /* slow link */ "headers": {"X-Team": "a"'
    repo.write({".mcp.json": '{"mcpServers": {"gyrus": {"url": "old", ' + mine + "}}}}"})
    repo.write({".codex/config.toml": '[mcp_servers.gyrus]\ncommand = "old" # mine\nenv_vars = ["PROXY"]\ncwd = "a"\n'})
    install("claude", "--url", URL)
    assert mine + ', "Authorization"' in (project / ".mcp.json").read_text()
    install("codex")
    entry = entry_in(project / ".codex/config.toml", ["mcp_servers"])
    assert entry["env_vars"][0] == "PROXY"
    assert entry["cwd"] == "a"
    assert entry["args"][-1] == "mcp"
    assert "# mine" in (project / ".codex/config.toml").read_text()
    with pytest.raises(BadInput, match="`cwd`, which needs `command`"):
        install("codex", "--url", URL)


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\n',
        'mcp_servers.other.command = "x"\n[sandbox]\nmode = "strict"',
        '[mcp_servers.other]\ncommand = "x"\n[sandbox]\n[mcp_servers.other.env]\nA = "1"\n',
        '[mcp_servers]\nother = { command = "x" }\ngyrus = { url = "old" }\n',
    ],
)
def test_every_way_to_write_a_toml_table(project, repo, text):
    repo.write({".codex/config.toml": text})
    install("codex", "--url", URL)
    before, after = tomllib.loads(text), tomllib.loads((project / ".codex/config.toml").read_text())
    before["mcp_servers"]["gyrus"] = {"url": f"{URL}/mcp", "bearer_token_env_var": "GYRUS_API_KEY"}
    assert after == before


def test_opencode_1_keeps_its_shape_and_its_file(project, repo):
    repo.write({"opencode.jsonc": '{"mcp": {"other": {"type": "local", "command": ["x"]}}}'})
    install("opencode")
    assert entry_in(project / "opencode.jsonc", ["mcp"])["type"] == "local"


def test_opencode_2_keeps_its_shape(project, repo):
    repo.write({"opencode.json": '{"mcp": {"servers": {"other": {"type": "local", "command": ["x"]}}}}'})
    install("opencode")
    assert entry_in(project / "opencode.json", ["mcp", "servers"])["type"] == "local"


@pytest.mark.parametrize(("scope", "is_named"), [("project", True), ("user", False)])
def test_vs_code_is_told_the_folder_only_where_it_always_has_one(scope, is_named):
    assert ("${workspaceFolder}" in install("vscode", "--scope", scope, "--print")) is is_named


def test_codex_passes_on_what_the_stack_needs():
    needed = {"XDG_DATA_HOME", "https_proxy", "SSL_CERT_FILE", "HF_ENDPOINT", "SSH_AUTH_SOCK"}
    needed |= {"GYRUS_WRITER", "GYRUS_WRITER_API_KEY", "VOYAGE_API_KEY"}
    assert needed <= set(json.loads(install("codex", "--json"))["entry"]["env_vars"])


def test_a_link_and_the_mode_are_kept(project, tmp_path):
    real = tmp_path / "dotfiles.json"
    real.write_text("// nothing yet")
    real.chmod(0o640)
    (project / ".mcp.json").symlink_to(real)
    install("claude")
    assert (project / ".mcp.json").is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert "gyrus" in jsonc.parse(real.read_text()).value["mcpServers"]


@pytest.mark.parametrize(
    ("client", "content", "cause"),
    [
        ("claude", '{\r\n"a": 1\r\n"b": 2}', "line 3: expected ','"),
        ("claude", '{\n"a": "C:\\Users"}', "line 2: expected a closed string"),
        ("claude", '{"a": 1} /* open', "line 1: expected the end"),
        ("claude", '{\n"mcpServers": []}', "line 2: expected an object"),
        ("claude", "[" * 10_000, "nesting"),
        ("claude", "{}".encode("utf-16-le"), "byte order mark"),
        ("codex", "a = 1\nb =\n", "line 2"),
        ("codex", "mcp_servers = 1\n", "`mcp_servers` is not a table"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_refused_and_left_alone(project, repo, client, content, cause):
    file = project / PLACES[client][0]
    repo.write({file: content})
    before = file.read_bytes()
    with pytest.raises(BadInput, match=cause):
        install(client)
    assert file.read_bytes() == before


@pytest.mark.parametrize("url", ["gyrus.example.com", "https://me:gyr_secret@example.com", "https://a/?key=gyr_secret"])
def test_an_address_must_be_plain(url):
    with pytest.raises(InvalidRequest, match="no key or password"):
        install("cursor", "--url", url)


def random_value(rng, depth):
    if depth and rng.random() < 0.7:
        keys = rng.sample(["a", "b", "c", "//", 'q"\\'], rng.randrange(4))
        members = {key: random_value(rng, depth - 1) for key in keys}
        return members if rng.random() < 0.8 else [*members.values()]
    return rng.choice([1, -2.5e10, None, True, "", "/* }, */", "http://é\n"])


def spelled(rng, value):
    """The value with comments, odd spacing and trailing commas."""

    def gap():
        return "".join(rng.choices(["", " ", "\t", "\n  ", "\r\n", '// "#,}\n', "/* #,\n] */"], k=rng.randrange(3)))

    if isinstance(value, dict):
        brackets, items = "{}", [f"{gap()}{json.dumps(key)}{gap()}:{spelled(rng, value[key])}" for key in value]
    elif isinstance(value, list):
        brackets, items = "[]", [spelled(rng, item) for item in value]
    else:
        return gap() + json.dumps(value, ensure_ascii=False) + gap()
    return gap() + brackets[0] + ",".join(items) + rng.choice(["", ","]) * bool(items) + gap() + brackets[1] + gap()


def test_an_edit_changes_one_member_of_any_jsonc():
    for seed in range(400):
        rng = random.Random(seed)
        parent = expected = {"a": random_value(rng, 3), "b": random_value(rng, 3)}
        text, path = spelled(rng, expected), []
        assert jsonc.parse(text).value == expected, seed
        while isinstance(parent.get(key := rng.choice("abc")), dict):
            parent, path = parent[key], [*path, key]
        path, is_new, value = [*path, key], key not in parent, {"command": "é", "args": ["mcp"], "env": {}}

        parent[key] = value
        edited = jsonc.put(text, path, value)
        assert jsonc.parse(edited).value == expected, seed
        assert not is_new or only_adds(text, edited), seed
        assert jsonc.put(edited, path, value) == edited, seed

        del parent[key]
        removed = jsonc.remove(edited, path)
        assert jsonc.parse(removed).value == expected, seed
        assert only_adds(removed, edited), seed
        assert not is_new or removed.count("#") == text.count("#"), seed

        plain = jsonc.put(json.dumps(expected, indent=rng.choice([None, 2, "\t"])), path, value)
        assert json.loads(jsonc.remove(plain, path)) == expected, seed  # strict JSON stays strict
