"""Where each client keeps its MCP servers, and how it spells one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import platformdirs

from gyrus_shared.providers.presets import PRESETS
from gyrus_shared.settings import Settings

Entry = dict[str, Any]
Scope = Literal["project", "user"]

KEY_VARIABLE = "GYRUS_API_KEY"
# VS Code asks for the key once, and keeps it in its own secret storage.
VSCODE_KEY_INPUT = {"id": "gyrus-key", "type": "promptString", "description": "Gyrus API key", "password": True}

# Editors start a server wherever they like, so it is told where the project is.
IN_WORKSPACE = ["--directory", "${workspaceFolder}"]

# The local stack inherits the environment of whoever starts it, and a command uses only the providers that it names.
_VARIABLES = [
    *(f"GYRUS_{name.upper()}" for name in Settings.model_fields),
    *(f"GYRUS_{role.upper()}_API_KEY" for role in PRESETS),
    *sorted({each.key_variable for presets in PRESETS.values() for each in presets.values() if each.key_variable}),
    *(spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.upper, str.lower)),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSH_COMMAND", "SSH_AUTH_SOCK", "HF_ENDPOINT", "HF_TOKEN"),
    *("XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"),
]


@dataclass(frozen=True)
class McpClient:
    title: str
    project_files: tuple[str, ...]  # the first that exists, or else the first
    user_files: Callable[[], tuple[Path, ...]]
    section: tuple[str, ...]
    stdio: Callable[[str, list[str]], Entry]  # from the program and its arguments
    http: Callable[[str], Entry]  # from the endpoint's URL
    with_key: Entry  # what it needs besides to send a key. Without it, the client signs in
    in_workspace: tuple[Scope, ...] = ()  # where its entry names the project's folder


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)


def _bearer(reference: str) -> Entry:
    return {"headers": {"Authorization": f"Bearer {reference}"}}


_OPENCODE_FILES = ("opencode.json", "opencode.jsonc")

CLIENTS = {
    "claude-code": McpClient(
        "Claude Code",
        (".mcp.json",),
        lambda: (_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",),
        ("mcpServers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": arguments},
        lambda url: {"type": "http", "url": url},
        _bearer(f"${{{KEY_VARIABLE}}}"),
    ),
    "cursor": McpClient(
        "Cursor",
        (".cursor/mcp.json",),
        lambda: (Path.home() / ".cursor/mcp.json",),
        ("mcpServers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": arguments},
        lambda url: {"url": url},
        _bearer(f"${{env:{KEY_VARIABLE}}}"),
        in_workspace=("project", "user"),
    ),
    "opencode": McpClient(
        "OpenCode",
        (*_OPENCODE_FILES, *(f".opencode/{name}" for name in _OPENCODE_FILES)),
        lambda: tuple(_folder("XDG_CONFIG_HOME", ".config") / "opencode" / name for name in _OPENCODE_FILES),
        ("mcp",),  # every version reads this; `mcp.servers` stops those before 1.18.24 from starting
        lambda program, arguments: {"type": "local", "command": [program, *arguments]},
        lambda url: {"type": "remote", "url": url},
        {"oauth": False, **_bearer(f"{{env:{KEY_VARIABLE}}}")},
    ),
    "vscode": McpClient(
        "VS Code",
        (".vscode/mcp.json",),
        lambda: (platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User/mcp.json",),
        ("servers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": arguments},
        lambda url: {"type": "http", "url": url},
        _bearer(f"${{input:{VSCODE_KEY_INPUT['id']}}}"),
        in_workspace=("project",),  # in the user's file, the variable may fail to resolve and stop the server
    ),
    "codex": McpClient(
        "Codex",
        (".codex/config.toml",),
        lambda: (_folder("CODEX_HOME", ".codex") / "config.toml",),
        ("mcp_servers",),
        # Codex passes a server only the variables that are named.
        lambda program, arguments: {"command": program, "args": arguments, "env_vars": _VARIABLES},
        lambda url: {"url": url},
        {"bearer_token_env_var": KEY_VARIABLE},
    ),
}
CLIENTS["claude"] = CLIENTS["claude-code"]
