// The tenant's keys with their roles and grants, and its members.

import { api, route } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { day, dollars, listed, number } from "../lib/format.js";
import { refresh } from "../lib/router.js";
import { may, workspace } from "../lib/workspace.js";
import { button, checkFilter, copyable, field, input, pager, paging, select, textFilter } from "../ui/controls.js";
import { confirmDialog, dialog, formDialog } from "../ui/dialogs.js";
import { icon } from "../ui/icons.js";
import { badge, section, table, when } from "../ui/parts.js";
import { adminsOnly, settingsHeader } from "../ui/settings.js";
import { empty } from "../ui/states.js";

const ROLES = {
  read: "Read: ask and look",
  write: "Write: also notes, reports, indexing",
  admin: "Admin: also keys and removal",
};

export async function keysPage(page) {
  if (!may("admin")) return adminsOnly(page);
  const [window, { member, inactive }] = [paging(page, 50), page.query];
  const [{ keys, total }, members] = await Promise.all([
    page.api.get("/api/keys", { member, inactive, ...window }),
    page.api.get("/api/members", { limit: 1000 }),
  ]);
  const present = members.members.filter(({ removed_at }) => !removed_at);
  return [
    settingsHeader(page, button([icon("plus"), "New key"], newKey, "primary")),
    h(
      "div.row",
      textFilter(page, "member", "A member's name"),
      checkFilter(page, "inactive", "Expired and revoked too"),
    ),
    total
      ? table(["Member", "Role", "Repositories", "Limits", "Last used", ">"], keys.map(keyRow))
      : empty("settings", "No such keys", "Give a member's whole name, or clear the filter."),
    pager(window, total),
    section("Members", present.length, table(["Name", ">Active keys", ">Last seen", ">"], present.map(memberRow))),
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
    confirmDialog(`Revoke this key of ${member}?`, consequence, "Revoke", () =>
      api.delete(`/api/keys/${id}`).then(refresh),
    );
  return [
    [
      h("div.row", h("strong", member), isOwn && badge("this session", "accent")),
      h("div.hint", [`Key ${id}`, label, prefix && `${prefix}…`].filter(Boolean).join(" · ")),
    ],
    state === "active" ? badge(role) : badge(state, "bad"),
    repos === null ? "All" : repos.join(", ") || "None",
    limits.filter(Boolean).join(", ") || h("span.muted", "None"),
    last_used_at ? when(last_used_at) : h("span.muted", "Never"),
    state !== "revoked" && [button("Edit", () => editKey(key), "quiet small"), button("Revoke", revoke, "quiet small")],
  ];
}

function memberRow({ name, keys, last_used_at }) {
  const consequence = "All of their keys are revoked. The notes that they shared stay.";
  const remove = () =>
    confirmDialog(`Remove ${name}?`, consequence, "Remove", () =>
      api.delete(route`/api/members/${name}`).then(refresh),
    );
  return [
    name,
    number(keys),
    last_used_at ? when(last_used_at) : h("span.muted", "Never"),
    name !== workspace.me.member && button("Remove", remove, "quiet small"),
  ];
}

function termFields(key) {
  const reach = select("reach", { all: "Every repository", some: "Only these" }, { value: key.repos ? "some" : "all" });
  const names = input("repos", {
    value: key.repos?.join(", ") ?? "",
    placeholder: workspace.repos
      .slice(0, 2)
      .map(({ name }) => name)
      .join(", "),
  });
  names.addEventListener("input", () => (reach.value = "some"));
  return [
    field("Role", select("role", ROLES, { value: key.role })),
    h(
      "div.pair",
      field("Grants", reach),
      field("Repositories", names),
      field("Label", input("label", { value: key.label, maxlength: 100, placeholder: "laptop, CI" })),
      field("Expires at the end of", input("expires_at", { type: "date", value: key.expires_at?.slice(0, 10) })),
      field(
        "US dollars a month",
        input("monthly_cap", { type: "number", min: 0, step: "any", value: key.monthly_cap, placeholder: "No cap" }),
      ),
      field(
        "Requests a minute",
        input("requests_per_minute", {
          type: "number",
          min: 1,
          value: key.requests_per_minute,
          placeholder: "The default",
        }),
      ),
    ),
  ];
}

/** An expiry whose day is left alone keeps its hour. */
function terms({ role, label, reach, repos, expires_at, monthly_cap, requests_per_minute }, key) {
  return {
    role,
    label,
    repos: reach === "all" ? null : listed(repos),
    expires_at: expires_at
      ? key.expires_at?.startsWith(expires_at)
        ? key.expires_at
        : `${expires_at}T23:59:59Z`
      : null,
    monthly_cap: monthly_cap ? Number(monthly_cap) : null,
    requests_per_minute: requests_per_minute ? Number(requests_per_minute) : null,
  };
}

function newKey() {
  const start = { ...workspace.me.key, role: "read", label: "", monthly_cap: null }; // no key may reach further than its maker's
  const member = field(
    "Member",
    input("member", { required: true, placeholder: "A login or an address" }),
    "A new name adds a member.",
  );
  async function submit(values) {
    const made = await api.post("/api/keys", { member: values.member.trim(), ...terms(values, start) });
    await refresh();
    dialog(
      `A key for ${made.member}`,
      h(
        "div.stack",
        copyable(made.key, "Copy the key"),
        h("p.hint", "It is shown this once. Pass it on by a safe way."),
      ),
    );
  }
  formDialog("New key", [member, termFields(start)], { action: "Make the key", submit });
}

/** The page may be old, so it sends only what was edited, and the server checks that nobody else has changed that. */
function editKey(key) {
  async function submit(values) {
    const isEdited = ([name, value]) => JSON.stringify(value) !== JSON.stringify(key[name]);
    const edits = Object.entries(terms(values, key)).filter(isEdited);
    const expected = Object.fromEntries(edits.map(([name]) => [name, key[name]]));
    await api.patch(`/api/keys/${key.id}`, { ...Object.fromEntries(edits), expected });
    await refresh();
  }
  formDialog(`Key ${key.id} of ${key.member}`, termFields(key), { action: "Save", submit });
}
