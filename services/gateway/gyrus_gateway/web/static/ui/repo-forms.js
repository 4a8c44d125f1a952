// Adding a repository or an organisation, and giving either a webhook.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { listed } from "../lib/format.js";
import { toRepo } from "../lib/links.js";
import { go, refresh } from "../lib/router.js";
import { loadRepos, mayEverywhere, provider, workspace } from "../lib/workspace.js";
import { checkbox, copyable, field, input, select } from "./controls.js";
import { dialog, formDialog } from "./dialogs.js";

function scopeFields() {
  const where = provider("embedder")
    ? `at ${provider("embedder").host}, which charges for it`
    : "on the server, in the background";
  return [
    checkbox("embed", `Search by meaning too: make vectors ${where}`, { checked: true }),
    workspace.providers.length > 0 && checkbox("local_only", "Send none of it to any provider"),
  ];
}

function tokenField(hint) {
  return field(
    "Access token",
    input("token", { type: "password", autocomplete: "new-password" }),
    `${hint} It is stored encrypted, and never shown.`,
  );
}

export function addRepo() {
  const fields = [
    field(
      "URL or path",
      input("source", { required: true, placeholder: "https://github.com/team/project.git" }),
      "A git URL, or a path on the server.",
    ),
    field("Name", input("name", { placeholder: "The last part of the URL" })),
    mayEverywhere("admin") && tokenField("Only for a private repository."),
    scopeFields(),
  ];
  async function submit({ source, name, token, embed, local_only }) {
    const scope = { embed: Boolean(embed), local_only: local_only ? true : null };
    const place = { source: source.trim(), name: name.trim() || null, token: token?.trim() || null };
    const added = await api.post("/api/repos", { ...place, ...scope });
    await loadRepos();
    await go(toRepo(added.name));
  }
  formDialog("Add a repository", fields, { action: "Add and index", submit });
}

export function addOrganisation() {
  const fields = [
    field(
      "URL",
      input("url", { required: true, placeholder: "https://github.com/team" }),
      "An organisation, a group or a user on GitHub, GitLab, Gitea or Forgejo.",
    ),
    tokenField("Needed for private repositories."),
    h(
      "div.pair",
      field("Only these", input("include", { placeholder: "api-*, web" })),
      field("Not these", input("exclude", { placeholder: "*-old" })),
      field("Forge", select("forge", { "": "As its host's name says", github: "GitHub", gitlab: "GitLab", gitea: "Gitea or Forgejo" })),
      field("API's URL", input("api_url", { placeholder: "The usual place" })),
    ),
    h("div.row.wide", checkbox("forks", "Forks too"), checkbox("archived", "Archived ones too")),
    scopeFields(),
  ];
  async function submit(values) {
    const texts = ["url", "token", "forge", "api_url"].map((name) => [name, values[name].trim() || null]);
    const flags = ["forks", "archived", "embed", "local_only"].map((name) => [name, Boolean(values[name])]);
    const globs = ["include", "exclude"].map((name) => [name, listed(values[name])]);
    await api.post("/api/organisations", Object.fromEntries([...texts, ...flags, ...globs]));
    await refresh();
  }
  formDialog("Add an organisation", fields, { action: "Add and index", submit });
}

/** `address` is the route of a repository or an organisation. */
export function setUpWebhook(address, exists) {
  const effect = exists
    ? "The present secret stops working at once, so give the forge the new one."
    : "With a webhook, a push is indexed at once rather than at the next check.";
  async function submit() {
    const { path, secret } = await api.post(`${address}/webhook`);
    await refresh();
    const parts = [
      ["Payload URL", location.origin + path],
      ["Secret", secret],
    ];
    const shown = parts.map(([label, text]) => h("div", h("span.label", label), copyable(text, `Copy the ${label}`)));
    dialog(
      "Give these to the forge",
      h("div.stack", shown, h("p.hint", "Choose JSON and push events. The secret is shown this once.")),
    );
  }
  formDialog("Webhook", h("p", effect), { action: exists ? "Make a new secret" : "Make a webhook", submit });
}
