// The tenant's keys with their roles and grants, and its members.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { editsOf } from "../lib/edits.js";
import { count, day, dollars, number } from "../lib/format.js";
import { refresh, url } from "../lib/router.js";
import { loadRepos, may, mayEverywhere, workspace } from "../lib/workspace.js";
import { button, checkFilter, copyable, field, input, pager, paging, textFilter } from "../ui/controls.js";
import { confirmDialog, dialog, formDialog, loadingDialog } from "../ui/dialogs.js";
import { grantFields, grantsText } from "../ui/grants.js";
import { icon } from "../ui/icons.js";
import { badge, section, table, when } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty, explanation, notice } from "../ui/states.js";

export async function keysPage(page) {
  if (!may("admin")) return adminsOnly(page);
  const [window, { member, inactive }] = [paging(page, 50), page.query];
  const [{ keys, total }, { members }] = await Promise.all([
    page.api.get("/api/keys", { member, inactive, ...window }),
    page.api.get("/api/members", { limit: 1000 }),
  ]);
  const shown = members.filter(({ removed_at }) => inactive || !removed_at);
  return [
    settingsHeader(
      page,
      button([icon("plus"), "New key"], () => newKey(""), "primary"),
    ),
    h(
      "div.row",
      textFilter(page, "member", "A member's name"),
      checkFilter(page, "inactive", "Expired, revoked and removed too"),
    ),
    total
      ? table(["Member", "Role", "Repositories", "Limits", "Last used", ">"], keys.map(keyRow))
      : empty("settings", "No such keys", "Give a member's whole name, or clear the filter."),
    pager(window, total),
    section("Members", shown.length, table(["Name", ">Active keys", ">Last seen", ">"], shown.map(memberRow))),
  ];
}

function keyRow(key) {
  const { id, member, label, prefix, state, role, repos, expires_at, monthly_cap, requests_per_minute, last_used_at } =
    key;
  const isOwn = id === workspace.me.key.id;
  const limits = [
    expires_at && `until ${day(expires_at)}`,
    monthly_cap !== null && `${dollars(monthly_cap)} a month`,
    requests_per_minute && `${number(requests_per_minute)} requests a minute`,
  ];
  const consequence = `It stops at once, and for good.${isOwn ? " You are signed in with it, and will be signed out." : ""}`;
  const revoke = () =>
    confirmDialog(`Revoke this key of ${member}?`, consequence, "Revoke", ({ force }) =>
      api.delete(`/api/keys/${id}`, { force }),
    );
  return [
    [
      h("div.row", h("strong", member), key.is_sign_in && badge("signs in"), isOwn && badge("this session", "accent")),
      h("div.hint", [`Key ${id}`, label, prefix && `${prefix}…`].filter(Boolean).join(" · ")),
    ],
    state === "active" ? badge(role) : badge(state, "bad"),
    key.is_sign_in && state === "active" && mayEverywhere("admin")
      ? button("Show", () => showVisibleRepos(member), "quiet small", { "aria-label": `What ${member} sees` })
      : grantsText(repos),
    limits.filter(Boolean).join(", ") || h("span.muted", "None"),
    last_used_at ? when(last_used_at) : h("span.muted", "Never"),
    state !== "revoked" && [button("Edit", () => editKey(key), "quiet small"), button("Revoke", revoke, "quiet small")],
  ];
}

/** Admissions and forges together decide it. */
function showVisibleRepos(member) {
  loadingDialog(`What ${member} sees`, "sheet", async (reader) => {
    const {
      accounts,
      notice: told,
      repos,
      total,
    } = await reader.get(route`/api/members/${member}/repos`, { limit: 1000 });
    const row = ({ name, reasons }) => [name, reasons.join(", ")];
    const cut = total > repos.length && ` The first ${number(repos.length)} are listed.`;
    return [
      h("p.muted", `As ${accounts.join(" and ")}: ${count(total, "repository", "repositories")}.`, cut),
      told && notice("info", explanation(told)),
      total > 0 && table(["Repository", "Why"], repos.map(row)),
    ];
  });
}

function memberRow({ name, keys, last_used_at, removed_at }) {
  const consequence = "All of their keys are revoked. The notes that they shared stay.";
  const remove = () =>
    confirmDialog(`Remove ${name}?`, consequence, "Remove", ({ force }) =>
      api.delete(route`/api/members/${name}`, { force }),
    );
  return [
    h("div.row", name, removed_at && badge("removed")),
    number(keys),
    last_used_at ? when(last_used_at) : h("span.muted", "Never"),
    removed_at
      ? button("Give a key again", () => newKey(name), "quiet small")
      : name !== workspace.me.member && button("Remove", remove, "quiet small"),
  ];
}

/** As a date field holds it, in the browser's time zone. */
function localDay(moment) {
  const date = new Date(moment);
  return new Date(date - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** `read(values)` gives a key's terms. An admission decides the rights and the expiry of a sign-in key. */
function keyFields(key) {
  const grants = !key.is_sign_in && grantFields(key);
  const lastDay = key.expires_at ? localDay(key.expires_at) : "";
  const amount = (name, attributes) => input(name, { type: "number", value: key[name], ...attributes });
  const nodes = [
    grants ? grants.nodes : h("p.hint", "Its role and repositories are those that its member is admitted with."),
    h(
      "div.pair",
      field("Label", input("label", { value: key.label, maxlength: 100, placeholder: "laptop, CI" })),
      grants && field("Expires at the end of", input("expires_at", { type: "date", value: lastDay })),
      field("US dollars a month", amount("monthly_cap", { min: 0, step: "any", placeholder: "No cap" })),
      field("Requests a minute", amount("requests_per_minute", { min: 1, placeholder: "The default" })),
    ),
  ];
  function read({ label, expires_at = lastDay, monthly_cap, requests_per_minute }) {
    const rights = grants && grants.read();
    if (rights.repos?.length === 0 && key.repos?.length !== 0)
      throw new Error("Tick a repository: without one, the key would see no code.");
    const end = expires_at ? new Date(`${expires_at}T23:59:59`).toISOString() : null;
    return {
      ...rights,
      label,
      expires_at: expires_at === lastDay ? key.expires_at : end,
      monthly_cap: monthly_cap ? Number(monthly_cap) : null,
      requests_per_minute: requests_per_minute ? Number(requests_per_minute) : null,
    };
  }
  return { nodes, read };
}

async function newKey(name) {
  await loadRepos();
  // No key may reach further than its maker's.
  const terms = keyFields({ ...workspace.me.key, role: "read", label: "", monthly_cap: null, is_sign_in: false });
  const box = input("member", { value: name, required: true, placeholder: "A login or an address" });
  formDialog("New key", [field("Member", box, "A new name adds a member."), terms.nodes], {
    action: "Make the key",
    submit: (values) =>
      api.post("/api/keys", {
        member: values.member.trim(),
        reinstate: Boolean(values.reinstate),
        ...terms.read(values),
      }),
    async done({ member, key }) {
      await refresh();
      const advice = h("p.hint", "It is shown this once. Pass it on by a safe way.");
      dialog(`A key for ${member}`, h("div.stack", copyable(key, "Copy the key"), advice));
    },
  });
}

async function editKey(key) {
  await loadRepos();
  const terms = keyFields(key);
  function submit(values) {
    const edits = editsOf(key, terms.read(values));
    const expected = Object.fromEntries(Object.keys(edits).map((name) => [name, key[name]]));
    return api.patch(url(`/api/keys/${key.id}`, { force: values.force }), { ...edits, expected });
  }
  // The pages offer what this session's key allows, so they start anew when that changes.
  const done = key.id === workspace.me.key.id ? () => location.reload() : refresh;
  formDialog(`Key ${key.id} of ${key.member}`, terms.nodes, { action: "Save", submit, done });
}
