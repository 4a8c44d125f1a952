// The stored tokens that fetch private repositories, and every webhook.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { toOrganisation, toRepo } from "../lib/links.js";
import { refresh } from "../lib/router.js";
import { loadRepos, mayEverywhere } from "../lib/workspace.js";
import { button, field, input } from "../ui/controls.js";
import { confirmDialog, formDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { badge, section, table, when } from "../ui/parts.js";
import { tokenField } from "../ui/repo-forms.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { lastDelivery, webhookButtons } from "../ui/webhooks.js";

export async function gitAccessPage(page) {
  if (!mayEverywhere("admin")) return adminsOnly(page);
  const [{ credentials, total }, { organisations }, repos] = await Promise.all([
    page.api.get("/api/credentials", { limit: 1000 }),
    page.api.get("/api/organisations"),
    loadRepos(),
  ]);
  const hooks = [
    ...organisations.map((each) => [
      each,
      "organisation",
      toOrganisation(each.name),
      route`/api/organisations/${each.name}`,
    ]),
    ...repos.map((each) => [each, "repository", toRepo(each.name), route`/api/repos/${each.name}`]),
  ].filter(([owner]) => owner.webhook_path);
  return [
    settingsHeader(
      page,
      button([icon("plus"), "Store a token"], () => storeToken({}), "primary"),
    ),
    section(
      "Tokens",
      total,
      h("p.hint", "A repository uses its organisation's token, or else the one here with the longest matching URL."),
      total
        ? table(["For", "User name", "Stored", ">"], credentials.map(tokenRow))
        : h("p.card.padded.muted", "None is stored."),
    ),
    section(
      "Webhooks",
      hooks.length,
      hooks.length
        ? table(["Of", "Deliveries", ">"], hooks.map(hookRow))
        : h("p.card.padded.muted", "None. Set one up on the page of a repository or an organisation."),
    ),
  ];
}

function tokenRow(credential) {
  const { id, url, username, created_at } = credential;
  const remove = () =>
    confirmDialog(`Remove the token for ${url}?`, "Repositories that need it stop being updated.", "Remove", () =>
      api.delete(`/api/credentials/${id}`),
    );
  return [
    h("strong", url),
    username,
    when(created_at),
    [button("Replace", () => storeToken(credential), "quiet small"), button("Remove", remove, "quiet small")],
  ];
}

function hookRow([owner, kind, href, address]) {
  return [
    [
      h("div.row", h("a.title", { href }, owner.name), badge(kind)),
      h("div.hint", location.origin + owner.webhook_path),
    ],
    lastDelivery(owner),
    webhookButtons(address, owner),
  ];
}

function storeToken(stored) {
  const place = input("url", { value: stored.url, required: true, placeholder: "https://github.com/team" });
  const fields = [
    field("Host or URL", place, "It replaces any token that this URL has."),
    tokenField("It is first tried on the repositories that would use it.", { required: true }),
    field("User name", input("username", { value: stored.username, placeholder: "x-access-token" })),
  ];
  function submit({ url, token, username, force }) {
    const login = { token: token.trim(), username: username.trim() || undefined };
    return api.post("/api/credentials", { url: url.trim(), ...login, force: Boolean(force) });
  }
  formDialog("Store a token", fields, { action: "Store it", submit, done: refresh });
}
