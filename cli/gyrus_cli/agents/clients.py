"""Where each client keeps its MCP servers, and how it spells one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

Entry = dict[str, Any]

KEY_VARIABLE = "GYRUS_API_KEY"
# VS Code asks for the key once, and keeps it in its own secret storage.
VSCODE_KEY_INPUT = {"id": "gyrus-key", "type": "promptString", "description": "Gyrus API key", "password": True}

# Editors start a server wherever they like, so it is told where the project is.
_IN_WORKSPACE = ["--directory", "${workspaceFolder}"]


@dataclass(frozen=True)
class Client:
    title: str
    project_files: tuple[str, ...]  # the first that exists, or else the first
    user_files: Callable[[], tuple[Path, ...]]
    section: tuple[str, ...]
    stdio: Callable[[str, list[str]], Entry]  # from the program and its arguments
    http: Callable[[str], Entry]  # from the endpoint's URL


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home)


def _bearer(reference: str) -> Entry:
    return {"headers": {"Authorization": f"Bearer {reference}"}}


_OPENCODE_FILES = ("opencode.json", "opencode.jsonc")

CLIENTS = {
    "claude-code": Client(
        "Claude Code",
        (".mcp.json",),
        lambda: (_folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",),
        ("mcpServers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": arguments},
        lambda url: {"type": "http", "url": url, **_bearer(f"${{{KEY_VARIABLE}}}")},
    ),
    "cursor": Client(
        "Cursor",
        (".cursor/mcp.json",),
        lambda: (Path.home() / ".cursor/mcp.json",),
        ("mcpServers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": [*arguments, *_IN_WORKSPACE]},
        lambda url: {"url": url, **_bearer(f"${{env:{KEY_VARIABLE}}}")},
    ),
    "opencode": Client(
        "OpenCode",
        (*_OPENCODE_FILES, *(f".opencode/{name}" for name in _OPENCODE_FILES)),
        lambda: tuple(_folder("XDG_CONFIG_HOME", ".config") / "opencode" / name for name in _OPENCODE_FILES),
        ("mcp", "servers"),
        lambda program, arguments: {"type": "local", "command": [program, *arguments]},
        lambda url: {"type": "remote", "url": url, "oauth": False, **_bearer(f"{{env:{KEY_VARIABLE}}}")},
    ),
    "vscode": Client(
        "VS Code",
        (".vscode/mcp.json",),
        lambda: (platformdirs.user_config_path("Code", appauthor=False, roaming=True) / "User/mcp.json",),
        ("servers",),
        lambda program, arguments: {"type": "stdio", "command": program, "args": [*arguments, *_IN_WORKSPACE]},
        lambda url: {"type": "http", "url": url, **_bearer(f"${{input:{VSCODE_KEY_INPUT['id']}}}")},
    ),
    "codex": Client(
        "Codex",
        (".codex/config.toml",),
        lambda: (_folder("CODEX_HOME", ".codex") / "config.toml",),
        ("mcp_servers",),
        # Codex passes a server only the variables that are named.
        lambda program, arguments: {
            "command": program,
            "args": arguments,
            "env_vars": ["GYRUS_HOME", "GYRUS_URL", KEY_VARIABLE],
        },
        lambda url: {"url": url, "bearer_token_env_var": KEY_VARIABLE},
    ),
}
CLIENTS["claude"] = CLIENTS["claude-code"]
