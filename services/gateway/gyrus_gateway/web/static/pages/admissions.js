// Who may sign in through the provider, and with what rights.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editsOver, outdated } from "../lib/edits.js";
import { identityProviders } from "../lib/identity.js";
import { refresh } from "../lib/router.js";
import { loadRepos, mayEverywhere } from "../lib/workspace.js";
import { button, field, input, select } from "../ui/controls.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { grantFields, grantsText } from "../ui/grants.js";
import { icon } from "../ui/icons.js";
import { badge, table } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty, notice } from "../ui/states.js";

const ADDRESS = "/api/admissions";

export async function admissionsPage(page) {
  if (!mayEverywhere("admin")) return adminsOnly(page);
  const [{ admissions, domains, groups }, [provider]] = await Promise.all([page.api.get(ADDRESS), identityProviders()]);
  const allowed = Object.entries({ domain: domains, group: groups }).filter(([, values]) => values.length);
  const advice = allowed.length
    ? "Admit the people of a domain or a group. Keys go on working."
    : "First, the server's operator has to say which domains or groups are your team's.";
  return [
    settingsHeader(page, allowed.length > 0 && button([icon("plus"), "Admit people"], () => admit(allowed), "primary")),
    provider
      ? h(
          "p.muted",
          `People sign in with ${provider.title}. Each gets all the rights of the admissions that match them.`,
        )
      : notice("info", "This server has no identity provider, so only keys sign in. Its operator can add one."),
    admissions.length
      ? table(["People", "Role", "Repositories", ">"], admissions.map(row))
      : empty("settings", "Nobody is admitted", advice),
  ];
}

function row(admission) {
  const { id, kind, value, role, repos, is_allowed } = admission;
  const consequence = "Members whom nothing else admits lose access at once, and so do their keys.";
  const remove = () =>
    confirmDialog(`Stop admitting ${value}?`, consequence, "Remove", () => api.delete(`${ADDRESS}/${id}`));
  return [
    h("div.row", h("strong", value), badge(kind), !is_allowed && badge("withdrawn by the operator", "warn")),
    badge(role),
    grantsText(repos),
    [is_allowed && button("Edit", () => edit(admission), "quiet small"), button("Remove", remove, "quiet small")],
  ];
}

async function findAdmission(kind, value) {
  const { admissions } = await api.get(ADDRESS);
  const spelt = kind === "domain" ? value.toLowerCase() : value;
  return admissions.find((each) => each.kind === kind && each.value === spelt);
}

async function admit(allowed) {
  await loadRepos();
  const grants = grantFields({ role: "read", repos: [] });
  const kinds = allowed.map(([kind]) => [kind, `A ${kind}`]);
  const yours = allowed.map(([kind, values]) => `Your ${kind}s: ${values.join(", ")}.`).join(" ");
  const fields = [
    h("div.pair", field("People of", select("kind", kinds)), field("Its name", input("value", { required: true }))),
    h("p.hint", yours),
    grants.nodes,
  ];
  async function submit({ kind, value }) {
    if (await findAdmission(kind, value.trim())) throw new Error(`${value} is admitted already. Edit that admission.`);
    await api.post(ADDRESS, { [kind]: value.trim(), ...grants.read() });
  }
  formDialog("Admit people", fields, { action: "Admit them", submit, done: refresh });
}

async function edit(shown) {
  await loadRepos();
  const [{ kind, value }, grants] = [shown, grantFields(shown)];
  async function submit() {
    const present = await findAdmission(kind, value);
    if (!present) throw outdated();
    const { role, repos } = { ...present, ...editsOver(present, shown, grants.read()) };
    await api.post(ADDRESS, { [kind]: value, role, repos });
  }
  formDialog(`The people of ${value}`, grants.nodes, { action: "Save", submit, done: refresh });
}
