// What the pages of the settings have in common.

import { may, mayEverywhere } from "../lib/workspace.js";
import { header, tabs } from "./parts.js";
import { empty } from "./states.js";

const anyone = () => true;
const admins = () => may("admin");
const managers = () => mayEverywhere("admin");

const SECTIONS = [
  ["Coding agents", "/settings/agents", anyone],
  ["Account", "/settings/account", anyone],
  ["Usage", "/settings/usage", anyone],
  ["Keys", "/settings/keys", admins],
  ["Sign-in", "/settings/sign-in", managers],
  ["Git access", "/settings/git", managers],
  ["Forges", "/settings/forges", managers],
  ["Audit log", "/settings/audit", admins],
];

export function settingsHeader(page, actions) {
  page.title = SECTIONS.find(([, path]) => path === location.pathname)[0];
  const shown = SECTIONS.filter(([, , isAllowed]) => isAllowed());
  const strip = tabs(
    "Settings",
    shown.map(([label, path]) => [label, path, path === location.pathname]),
  );
  // On a narrow screen the strip scrolls.
  page.onShown = () =>
    strip.querySelector("[aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "center" });
  return [header("Settings", { actions }), strip];
}

export function adminsOnly(page) {
  const cause = may("admin") ? "Your key is limited to some repositories." : "Your key does not have the admin role.";
  return [
    settingsHeader(page),
    empty("settings", "This page is for admins", `${cause} Ask an admin for what you need.`),
  ];
}
