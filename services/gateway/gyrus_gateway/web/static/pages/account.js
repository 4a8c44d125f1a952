// A member's own accounts, and the programs that act for them.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { identityProviders, leaveFor } from "../lib/identity.js";
import { workspace } from "../lib/workspace.js";
import { button } from "../ui/controls.js";
import { confirmDialog } from "../ui/dialogs.js";
import { grantsText } from "../ui/grants.js";
import { badge, facts, section, table, when } from "../ui/parts.js";
import { settingsHeader } from "../ui/settings.js";

export async function accountPage(page) {
  const [{ identities }, { authorizations }, providers] = await Promise.all([
    page.api.get("/api/identities"),
    page.api.get("/api/authorizations"),
    identityProviders(),
  ]);
  const { member, tenant, role, key } = workspace.me;
  const rights = facts([
    ["Member", member],
    ["Team", tenant],
    ["Role", role],
    ["Repositories", grantsText(key.repos)],
    ["Signed in", key.is_sign_in ? "through a provider" : `with key ${key.id}`],
  ]);
  const accounts = providers.map((provider, place) => accountRow(provider, identities, place === 0));
  return [
    settingsHeader(page),
    h(
      "div.pair",
      section("You", null, h("div.card.padded", rights)),
      section(
        "Your accounts",
        null,
        accounts.length ? h("div.card.list", accounts) : h("p.card.padded.muted", "This server takes only API keys."),
      ),
    ),
    section(
      "Programs that act for you",
      authorizations.length,
      authorizations.length
        ? table(["Program", "Role", "Allowed", "Last renewed", ">"], authorizations.map(programRow))
        : h("p.card.padded.muted", "None. A coding agent or a terminal appears here once you sign it in."),
    ),
  ];
}

function accountRow({ name, title, issuer }, identities, signsIn) {
  const linked = identities.find((identity) => identity.issuer === issuer);
  const link = () => leaveFor(name, { linking: true, next: location.pathname });
  const mayLink = !linked?.signs_in && (signsIn || workspace.me.key.is_sign_in);
  const absent = mayLink ? "Not linked" : "It can be linked once you sign in through a provider.";
  return h(
    "div.item.row",
    h("div.grow", h("strong", title), h("p.hint", linked?.name ?? absent)),
    linked && badge(linked.signs_in ? "signs you in" : "linked", "good"),
    mayLink && button(linked ? "Link another" : "Link", link, "small", { "aria-label": `Link ${title}` }),
  );
}

function programRow({ id, client_name, role, created_at, renewed_at }) {
  const stop = () =>
    confirmDialog(`Stop ${client_name}?`, "It loses access at once, until you sign it in again.", "Stop it", () =>
      api.delete(`/api/authorizations/${id}`),
    );
  return [
    h("strong", client_name),
    badge(role),
    when(created_at),
    when(renewed_at),
    button("Stop", stop, "quiet small"),
  ];
}
