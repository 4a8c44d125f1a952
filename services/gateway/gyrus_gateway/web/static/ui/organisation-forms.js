// Adding an organisation, and changing its name, its selection or its token.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editsOver } from "../lib/edits.js";
import { listed } from "../lib/format.js";
import { toOrganisation } from "../lib/links.js";
import { go } from "../lib/router.js";
import { checkbox, field, input, select } from "./controls.js";
import { formDialog } from "./dialogs.js";
import { disclosure } from "./parts.js";
import { embedField, localOnlyField, tokenField } from "./repo-forms.js";
import { toast } from "./states.js";

export const FORGES = { github: "GitHub", gitlab: "GitLab", gitea: "Gitea or Forgejo" };
const FLAGS = ["forks", "archived", "embed", "local_only"];

function secretFields(hint, mayBeApp) {
  const app = () =>
    h(
      "div.pair",
      field("App's id", input("app_id")),
      field("Its private key", input("app_key", { type: "file", accept: ".pem" })),
    );
  return [tokenField(hint), mayBeApp && disclosure("Use a GitHub App instead", app, { look: "inline" })];
}

async function secretOf({ token, app_id = "", app_key }) {
  if (Boolean(app_id.trim()) !== Boolean(app_key?.size))
    throw new Error("An app needs both its id and its private key.");
  const app = app_key?.size ? { id: app_id.trim(), private_key: await app_key.text() } : undefined;
  return { token: token.trim() || undefined, app };
}

function selectionFields({ include = [], exclude = [], forks, archived, embed, local_only }) {
  return [
    h(
      "div.pair",
      field("Only these", input("include", { value: include.join(", "), placeholder: "api-*, web" })),
      field("Not these", input("exclude", { value: exclude.join(", "), placeholder: "*-old" })),
    ),
    h(
      "div.row.wide",
      checkbox("forks", "Forks too", { checked: forks }),
      checkbox("archived", "Archived ones too", { checked: archived }),
    ),
    embedField(embed),
    localOnlyField(local_only),
  ];
}

function selectionOf(values, shown = {}) {
  const globs = ["include", "exclude"].map((name) => [name, listed(values[name], shown[name])]);
  return Object.fromEntries([...globs, ...FLAGS.map((name) => [name, Boolean(values[name])])]);
}

export function addOrganisation() {
  const fields = [
    field(
      "URL",
      input("url", { required: true, placeholder: "https://github.com/team" }),
      "An organisation, a group or a user on GitHub, GitLab, Gitea or Forgejo.",
    ),
    h(
      "div.pair",
      field("Forge", select("forge", { "": "As its host's name says", ...FORGES })),
      field("API's URL", input("api_url", { placeholder: "The usual place" })),
    ),
    field("Name", input("name", { placeholder: "The last part of the URL" })),
    secretFields("Needed for private repositories.", true),
    selectionFields({ embed: true }),
  ];
  async function submit(values) {
    const place = Object.fromEntries(
      ["url", "name", "forge", "api_url"].map((name) => [name, values[name].trim() || null]),
    );
    return api.post("/api/organisations", { ...place, ...selectionOf(values), ...(await secretOf(values)) });
  }
  async function undo({ name }) {
    await api.delete(route`/api/organisations/${name}`, { delete_repos: true });
    toast(`${name} was not added.`);
  }
  const done = ({ name }) => go(toOrganisation(name));
  formDialog("Add an organisation", fields, { action: "Add and index", submit, done, undo });
}

export function editOrganisation(shown) {
  const address = route`/api/organisations/${shown.name}`;
  const fields = [
    field("Name", input("name", { value: shown.name, required: true })),
    selectionFields(shown),
    secretFields(
      shown.has_token ? "Leave it empty to keep the present one." : "It has none.",
      shown.forge === "github",
    ),
    shown.has_token && checkbox("forget_token", shown.app_id ? "Forget the app's key" : "Forget the token"),
  ];
  async function submit(values) {
    const entered = { name: values.name.trim(), ...selectionOf(values, shown) };
    const { name: rename, ...edits } = editsOver(await api.get(address), shown, entered);
    return api.patch(address, {
      rename,
      ...edits,
      ...(await secretOf(values)),
      forget_token: Boolean(values.forget_token),
    });
  }
  formDialog(`Edit ${shown.name}`, fields, { action: "Save", submit, done: ({ name }) => go(toOrganisation(name)) });
}
