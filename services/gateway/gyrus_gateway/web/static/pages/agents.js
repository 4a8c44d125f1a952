// How to connect a coding agent over MCP. tests/web checks these against what `gyrus mcp install` writes.

import { h } from "../lib/dom.js";
import { here } from "../lib/router.js";
import { workspace } from "../lib/workspace.js";
import { copyable } from "../ui/controls.js";
import { section } from "../ui/parts.js";
import { settingsHeader } from "../ui/settings.js";
import { sentence } from "../ui/states.js";

const json = (value) => JSON.stringify(value, null, 2);
const bearer = (reference) => ({ headers: { Authorization: `Bearer ${reference}` } });
const KEY_INPUT = { id: "gyrus-key", type: "promptString", description: "Gyrus API key", password: true };

// Each has a title, a file, and that file's text for an endpoint. With no key in it, the agent signs in.
const CLIENTS = {
  "claude-code": [
    "Claude Code",
    ".mcp.json",
    (url, byKey) => json({ mcpServers: { gyrus: { type: "http", url, ...(byKey && bearer("${GYRUS_API_KEY}")) } } }),
  ],
  cursor: [
    "Cursor",
    ".cursor/mcp.json",
    (url, byKey) => json({ mcpServers: { gyrus: { url, ...(byKey && bearer("${env:GYRUS_API_KEY}")) } } }),
  ],
  vscode: [
    "VS Code",
    ".vscode/mcp.json",
    (url, byKey) =>
      json({
        servers: { gyrus: { type: "http", url, ...(byKey && bearer("${input:gyrus-key}")) } },
        ...(byKey && { inputs: [KEY_INPUT] }),
      }),
  ],
  opencode: [
    "OpenCode",
    "opencode.json",
    (url, byKey) =>
      json({
        mcp: { gyrus: { type: "remote", url, ...(byKey && { oauth: false, ...bearer("{env:GYRUS_API_KEY}") }) } },
      }),
  ],
  codex: [
    "Codex",
    ".codex/config.toml",
    (url, byKey) => `[mcp_servers.gyrus]\nurl = "${url}"${byKey ? '\nbearer_token_env_var = "GYRUS_API_KEY"' : ""}`,
  ],
};

export function agentsPage(page) {
  const client = Object.hasOwn(CLIENTS, page.query.client) ? page.query.client : "claude-code";
  const [title, file, configuration] = CLIENTS[client];
  const choice = ([name, [label]]) =>
    h("a.button", { href: here({ client: name }), "aria-current": name === client }, label);
  const key =
    client === "vscode"
      ? "VS Code asks for your key once."
      : `Set \`GYRUS_API_KEY\` where ${title} starts: the key is not in the file.`;
  const byKey = !workspace.me.key.is_sign_in;
  const first = byKey ? "set `GYRUS_URL` and `GYRUS_API_KEY`" : `first run \`gyrus login ${location.origin}\``;
  return [
    settingsHeader(page),
    h(
      "p.muted",
      "Over MCP an agent gets the same evidence, history and notes as these pages, within what its key may see.",
    ),
    h("nav.row", { "aria-label": "Agent" }, Object.entries(CLIENTS).map(choice)),
    section(
      "With the command",
      null,
      h(
        "p.muted",
        sentence(
          `Run this in a checkout. The agent is then answered at the commit that is checked out. For a team's server, ${first}.`,
        ),
      ),
      copyable(`gyrus mcp install ${client}`, "Copy the command"),
    ),
    section(
      "Straight to this server",
      null,
      h(
        "p.muted",
        sentence(`With nothing installed, put this in \`${file}\`. ${byKey ? key : "It asks you to sign in."}`),
      ),
      copyable(configuration(`${location.origin}/mcp`, byKey), "Copy the configuration"),
    ),
  ];
}
